import gc
import os
import shutil
import subprocess
import sys
import textwrap
from contextlib import chdir
from functools import cache, partial

import pytest
from click.testing import CliRunner

os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
os.environ.pop("COMBINER_PATH", None)
os.environ.pop("COMBINER_NO_CACHE", None)

from helpers import ROOT

import combiner
from combiner.cache import cache_folder
from combiner.cli.main import cli
from combiner.engine.kernel_cache import kernel
from combiner.inputs import catalogue
from combiner.inputs.schema import FOLDERS

# As in the command: the libraries and the shared models are many objects that stay, and are slow to search for garbage.
gc.set_threshold(100_000, 20, 100)

PRECISIONS = ("float64", "float32")


def pytest_sessionstart():
    """With -n and an empty cache, the workers compile one kernel each. No test starts until all of them are done."""
    if worker := os.environ.get("PYTEST_XDIST_WORKER"):
        kernel(PRECISIONS[int(worker.removeprefix("gw")) % len(PRECISIONS)])


@pytest.fixture(scope="session", autouse=True)
def own_cache(tmp_path_factory):
    """The tests get a cache of their own. It starts with both kernels, so that no test sees one being compiled.

    The kernels come from the user's cache, where they stay for the next run.
    """
    folder = tmp_path_factory.mktemp("cache")
    for precision in PRECISIONS:
        kernel(precision)
    for stored in cache_folder().glob("kernel-*.bin"):
        shutil.copy(stored, folder)
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("COMBINER_CACHE", str(folder))
        yield folder


@pytest.fixture(scope="session", autouse=True)
def catalogue_read_once():
    """Each file of the built-in catalogue is parsed once for all tests. Other files are parsed every time."""
    read, read_once = catalogue.read_declaration, cache(catalogue.read_declaration)
    folders = {ROOT / name for name in FOLDERS.values()}

    def read_declaration(path):
        return read(path) if folders.isdisjoint(path.parents) else read_once(path)

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(catalogue, "read_declaration", read_declaration)
        yield


@pytest.fixture
def write(tmp_path):
    """write(text, name) saves an indented YAML text in the test's folder, and returns its path."""

    def write(text, name="m.yaml"):
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.unlink(missing_ok=True)  # overwriting a file makes some file systems wait for the disk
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
    """run(*arguments, status=0) runs the command in this process, in the test's folder."""

    def run(*arguments, status=0):
        words = list(map(str, arguments))
        with chdir(tmp_path), pytest.MonkeyPatch.context() as patch:
            patch.setattr(sys, "argv", ["combiner", *words])
            done = CliRunner().invoke(cli, words, prog_name="combiner", catch_exceptions=False)
        assert done.exit_code == status, done.stderr
        return done

    return run


@pytest.fixture
def run_process(tmp_path):
    """Like `run`, but as a real process, which takes a second or two longer. `env` adds to its environment."""

    def run_process(*arguments, status=0, env=None):
        command = [sys.executable, "-m", "combiner", *map(str, arguments)]
        done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, env=os.environ | (env or {}))
        assert "Traceback" not in done.stderr, done.stderr
        assert done.returncode == status, done.stderr
        return done

    return run_process


@pytest.fixture
def few_pixels(monkeypatch):
    """Figures are laid out and drawn as ever, but saved at a low resolution."""
    from combiner.render.style import _HOUSE_STYLE

    monkeypatch.setitem(_HOUSE_STYLE, "savefig.dpi", 40)


@pytest.fixture(scope="session")
def loaded():
    """loaded(id) is a catalogue target that all tests share, so that its minima are searched for once."""
    return cache(combiner.load)


@pytest.fixture(scope="session")
def averaged(loaded):
    """The same with asymmetric errors averaged, as in the independent programs that gave the expected values."""
    return partial(loaded, asymmetric="mean")
