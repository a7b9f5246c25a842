"""The examples of the README and of the guide run as they stand."""

import re
import shlex

from tests.support import ROOT


def blocks(name, language):
    return re.findall(rf"```{language}\n(.*?)```", (ROOT / name).read_text(encoding="utf-8"), re.S)


def test_the_readme_s_example_prints_the_finding_that_it_shows(capsys):
    [code] = blocks("README.md", "python")
    exec(code, {})
    assert capsys.readouterr().out.strip() == " ".join(re.findall(r"^# (.*)", code, re.M))


def test_the_guide_s_examples_run(real, cli, monkeypatch, tmp_path, capsys):
    monkeypatch.chdir(ROOT)
    [command] = blocks("docs/guide.md", "sh")
    assert "AUROC" in cli(*shlex.split(command)[2:], catalog=real).out
    monkeypatch.chdir(tmp_path)
    for code in blocks("docs/guide.md", "python"):
        exec(code, {})
    assert "12 of 15" in capsys.readouterr().out and (tmp_path / "results.tex").exists()
