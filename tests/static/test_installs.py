"""The wheel, a git install and the Space folder, each in a new virtual environment."""

import json
import shutil
import subprocess
import sys
import sysconfig
import zipfile
from importlib.metadata import distributions
from importlib.util import cache_from_source
from pathlib import Path

import httpx
import pytest
import yaml
from gradio_client import Client
from gradio_client.exceptions import AppError
from packaging.requirements import Requirement

from tests.support import ROOT, processes


def call(*command, **options):
    done = subprocess.run([str(part) for part in command], capture_output=True, text=True, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def pip(venv, *arguments):
    return call(venv / "bin/python", "-m", "pip", *arguments)


def own_copy(name):
    """The tests' own copy of a package, or None."""
    return next(iter(distributions(name=name, path=[sysconfig.get_path("purelib")])), None)


def lend(package, venv):
    """Put one of the tests' own packages in the environment. Unpacking and compiling them all again takes minutes."""
    folder = Path(sysconfig.get_path("purelib", vars={"base": venv}))
    compiled = [Path(cache_from_source(file)) for file in package.files if file.suffix == ".py"]
    for file in (*package.files, *compiled):
        source, target = package.locate_file(file), folder / file
        # Scripts lie outside that folder, and name the tests' own Python.
        if file.parts[0] == ".." or target.exists() or not source.exists():
            continue
        target.parent.mkdir(parents=True, exist_ok=True)
        try:
            target.hardlink_to(source)
        except OSError:
            shutil.copy2(source, target)


def new_environment(folder):
    call(sys.executable, "-m", "venv", "--without-pip", folder)
    lend(own_copy("pip"), folder)
    return folder


def install_newest(venv, wheel):
    """Install the wheel with the releases that pip chooses for it in an empty environment."""
    for chosen in json.loads(pip(venv, "install", "--quiet", "--dry-run", "--report", "-", wheel))["install"]:
        package = None if chosen["is_direct"] else own_copy(chosen["metadata"]["name"])
        if package and package.version == chosen["metadata"]["version"]:
            lend(package, venv)
    pip(venv, "install", "--quiet", "--no-compile", wheel)


def install_pinned(venv, file, *more):
    """The tests run on the same pins, so they lend all that those need. pip checks them, and installs the rest."""
    lines = [line for line in file.read_text().splitlines() if line[:1].isalpha()]
    pending, seen = [(Requirement(line), "") for line in (*lines, *more)], set()
    for requirement, extra in pending:
        if requirement.marker and not requirement.marker.evaluate({"extra": extra}):
            continue
        for own_extra in ("", *requirement.extras):
            if (requirement.name, own_extra) not in seen and (package := own_copy(requirement.name)):
                seen.add((requirement.name, own_extra))
                pending += [(Requirement(line), own_extra) for line in package.requires or []]
    for name in {name for name, _ in seen}:
        lend(own_copy(name), venv)
    pip(venv, "install", "--quiet", "--no-compile", "-r", file, *more)


@pytest.fixture(scope="module")
def repository(tmp_path_factory):
    """The working tree as one commit, so that uncommitted work is tested too."""
    folder = tmp_path_factory.mktemp("repository")
    ignored = shutil.ignore_patterns(".*", "data_cache", "__pycache__", "node_modules", "site", "dist")
    shutil.copytree(ROOT, folder, ignore=ignored, dirs_exist_ok=True)
    call("git", "init", cwd=folder)
    call("git", "add", ".", cwd=folder)
    call("git", "-c", "user.name=test", "-c", "user.email=test@example.org", "commit", "-m", "test", cwd=folder)
    return folder


def test_the_wheel_and_a_git_install_run_from_anywhere_without_torch(repository, tmp_path, starter, awkward):
    cache = starter.cache
    call(sys.executable, "-m", "build", "--wheel", "--no-isolation", "--outdir", tmp_path, repository)
    [wheel] = tmp_path.glob("*.whl")
    names = zipfile.ZipFile(wheel).namelist()
    assert {name.split("/")[0] for name in names if ".dist-info/" not in name} == {"jspace_explorer"}
    assert "jspace_explorer/live/assets/smollm2_135m_lens.pt" in names
    venv = new_environment(tmp_path / "venv")
    install_newest(venv, wheel)
    installed = {"program": [venv / "bin/jspace-explorer"], "cwd": tmp_path}
    assert "torch" not in pip(venv, "list")
    assert ".[live]" in processes.run(["read", "Hi"], cache, **installed).stderr
    with processes.serving(cache, "--offline", **installed) as (url, _):
        assert "These readouts are recorded" in httpx.get(url + "config").text
        assert Client(url, verbose=False).predict("starter", scorer="single", api_name="/report")["results"]

    pip(venv, "install", "--force-reinstall", "--no-deps", f"git+{repository.as_uri()}")
    report = processes.run(["report", "starter", "--scorer", "single", "--json"], cache, **installed)
    assert json.loads(report.stdout)["results"][0]["n"] > 100
    study = ("--study", awkward, "--wrong", "is_wrong", "--score", "<b>risk</b>")
    assert processes.run(["export", "site", *study], cache, **installed).returncode == 0
    assert (tmp_path / "site/index.html").is_file()


def test_the_space_starts_from_its_own_requirements_and_trains_nothing(
    cli, shared, campaign_files, smollm2_files, tmp_path
):
    space = tmp_path / "space"
    assert all(cli("fetch", "--from", folder).code == 0 for folder in (campaign_files, shared / "data/frozen"))
    assert cli("space", space).code == 0
    front = yaml.safe_load((space / "README.md").read_text().split("---")[1])
    assert (front["sdk"], front["python_version"], front["app_file"]) == ("gradio", "3.12", "app.py")
    assert len(front["short_description"]) <= 60
    # A Space adds these two to the same command.
    host = (f"gradio[oauth,mcp]=={front['sdk_version']}", "spaces")
    venv = new_environment(tmp_path / "venv")
    install_pinned(venv, space / "requirements.txt", *host)
    fits = sorted(space.glob("data_cache/*/fits/*"))
    env = {"JSPACE_CACHE": "", "CUDA_VISIBLE_DEVICES": ""}
    with processes.serving("", "--offline", env=env, program=[venv / "bin/python", "app.py"], cwd=space) as (url, _):
        client = Client(url, verbose=False)
        api = client.view_api(return_format="dict")
        assert set(api["named_endpoints"]) == {"/report", "/audit", "/read"} and not api["unnamed_endpoints"]
        for study in ("starter", "campaign"):
            assert client.predict(study, api_name="/report") == cli("report", study, "--json").json
        assert "fixed_truth" in {
            name for record in client.predict("starter", api_name="/audit")["results"] for name in record["warnings"]
        }
        assert "Paris" in client.predict("What is the capital of France?", api_name="/read")["answer"]
        with pytest.raises(AppError, match="There is no study"):
            client.predict(str(space / "README.md"), api_name="/report")
        with pytest.raises(AppError, match="from 0 to 256"):
            client.predict("Hi", max_new_tokens=10**6, api_name="/read")
        with pytest.raises(AppError, match="not one of those configured"):
            client.predict("Hi", model="openai-community/gpt2", api_name="/read")
        for path in ("app.py", fits[0], "/etc/passwd"):
            assert httpx.get(f"{url}gradio_api/file={path}").status_code == 403
    assert len(fits) > 50 and sorted(space.glob("data_cache/*/fits/*")) == fits
