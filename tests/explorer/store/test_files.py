import os
import stat

import pytest

from jspace_explorer.explorer.errors import UserError
from jspace_explorer.explorer.store.files import only_writer, replacing


def test_a_replaced_file_keeps_its_mode_and_a_link_stays_a_link(tmp_path):
    (real := tmp_path / "real.html").write_text("old")
    real.chmod(0o600)
    (link := tmp_path / "link.html").symlink_to(real)
    with replacing(link) as scratch:
        assert stat.S_IMODE(scratch.stat().st_mode) == 0o600
        scratch.write_text("new")
    assert link.is_symlink() and real.read_text() == "new" and stat.S_IMODE(real.stat().st_mode) == 0o600
    assert len(list(tmp_path.iterdir())) == 2


@pytest.mark.parametrize("writing", [replacing, only_writer])
def test_a_pipe_is_refused_and_an_error_names_the_user_s_file(tmp_path, writing):
    os.mkfifo(pipe := tmp_path / "pipe")
    with pytest.raises(UserError, match="a pipe"), writing(pipe):
        pass
    (tmp_path / "file").touch()
    with pytest.raises(OSError) as raised, writing(tmp_path / "file/out.jsonl"):
        pass
    assert raised.value.filename == str(tmp_path / "file/out.jsonl")


def test_a_second_writer_is_refused_and_no_lock_is_left(tmp_path):
    with pytest.raises(ZeroDivisionError), only_writer(tmp_path / "out"):
        for _ in range(2):
            with pytest.raises(UserError, match="Another command"), only_writer(tmp_path / "out"):
                pass
        raise ZeroDivisionError
    assert list(tmp_path.iterdir()) == []
