import os
import subprocess
import sys
import textwrap
from functools import cache

import pytest

os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
os.environ.pop("COMBINER_PATH", None)

from helpers import ROOT

import combiner


@pytest.fixture
def write(tmp_path):
    """write(text, name) saves an indented YAML text in the test's folder, and returns its path."""

    def write(text, name="m.yaml"):
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(textwrap.dedent(text).lstrip("\n"), encoding="utf-8")
        return path

    return write


@pytest.fixture
def gaussian(write):
    """gaussian(value, error, name, declaration) writes one direct measurement of `mu`."""

    def gaussian(value, error, name="m.yaml", declaration="{}"):
        observable = f"{{value: {value}, errors: {{stat: {error}}}, theory: mu}}"
        return write(f"parameters: {{mu: {declaration}}}\nobservables: {{x: {observable}}}\n", name)

    return gaussian


@pytest.fixture
def run(tmp_path):
    """run(*arguments, status=0) runs the command as a real process in the test's folder."""

    def run(*arguments, status=0, env=None):
        command = [sys.executable, "-m", "combiner", *map(str, arguments)]
        done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, env=os.environ | (env or {}))
        assert "Traceback" not in done.stderr, done.stderr
        assert done.returncode == status, done.stderr
        return done

    return run


@pytest.fixture(scope="session")
def loaded():
    """loaded(id) is a catalogue target that all tests share, so that its minima are searched for once."""
    return cache(combiner.load)


@pytest.fixture(scope="session")
def shared():
    """The folder of reference material beside the checkout. Tests that need it skip without it."""
    folder = (ROOT.parent / "shared").resolve()
    if not folder.is_dir():
        pytest.skip("the reference material is not here")
    return folder
