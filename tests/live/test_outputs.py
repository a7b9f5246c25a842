import pytest

from jspace_explorer.live.torch import loading
from tests.support.synthetic import write_csv


@pytest.mark.parametrize(
    "command",
    [
        ("capture", "questions.csv", "a-file/out.jsonl"),
        ("capture", "questions.csv", "out.jsonl", "--activations-out", "a-file/out.npy"),
        ("fit-lens", "--corpus", "passages.txt", "a-file/out.pt"),
        ("read", "Why?", "--save", "a-file/deeper/out.json"),
    ],
)
def test_an_output_that_cannot_be_written_is_named_before_the_model_loads(cli, tmp_path, monkeypatch, command):
    monkeypatch.setattr(loading, "load_decoder", lambda *_: pytest.fail("It loaded the model."))
    monkeypatch.chdir(tmp_path)
    write_csv(tmp_path / "questions.csv", ["question", "answer"], [("Why?", "Because")])
    for name in ("a-file", "passages.txt"):
        (tmp_path / name).write_text("Some text.")
    assert f"{command[-1]} cannot be written" in cli(*command).refusal
    assert {path.name for path in tmp_path.iterdir()} == {"questions.csv", "a-file", "passages.txt"}
