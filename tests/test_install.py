"""Install the project as users do, into an environment without PyTorch, and use it away from the checkout."""

import os
import subprocess
import sys
import venv
import zipfile
from importlib.util import find_spec

import pytest

from core.bundle.shipped import SAMPLE_SCAN
from tests.commands import json_lines, run
from tests.real_data import ROOT, TWINS

HAS_RTX = bool(find_spec("tensorrt_rtx"))
pytestmark = pytest.mark.skipif(not os.environ.get("CI"), reason="it installs packages; set CI=true to run it")


@pytest.fixture(scope="module")
def python(tmp_path_factory):
    folder = tmp_path_factory.mktemp("edge")
    venv.create(folder, with_pip=True)
    return folder / "bin/python"


def from_wheel(folder):
    subprocess.run(
        [sys.executable, "-m", "build", "--wheel", "--outdir", folder, ROOT], check=True, capture_output=True
    )
    (wheel,) = folder.glob("*.whl")
    assert "dashboard/.streamlit/config.toml" in zipfile.ZipFile(wheel).namelist()
    return wheel.as_uri()


@pytest.mark.parametrize("source", [from_wheel, lambda folder: f"git+{ROOT.as_uri()}"], ids=["wheel", "git"])
def test_installed_copy_answers_a_raw_head_and_builds_an_engine(source, python, tmp_path):
    subprocess.run([python, "-m", "pip", "uninstall", "-qy", "brainstage"], check=True, capture_output=True)
    subprocess.run(
        [python, "-m", "pip", "install", "-q", source(tmp_path), *["tensorrt-rtx"] * HAS_RTX],
        check=True,
        cwd=tmp_path,
    )
    away = {
        "python": python,
        "cwd": tmp_path,
        "env": {name: value for name, value in os.environ.items() if name != "PYTHONPATH"},
    }
    assert "No module named torch" in run("torch", **away).stderr

    lines = json_lines(run("deploy", "predict", TWINS["OAS1_0019_MR1"], SAMPLE_SCAN, "--json", **away))
    assert [line["status"] for line in lines] == ["ok", "ok"]
    if HAS_RTX:
        assert run("export", "--target", "tensorrt", **away).returncode == 0
        assert len(list(tmp_path.glob("exported/*.engine"))) == 1
    launcher = subprocess.run(
        [python.with_name("brainstage")], capture_output=True, text=True, check=False, cwd=tmp_path
    )
    assert 'pip install ".[app]"' in launcher.stderr
