"""What the cache keeps, and under which name. The compiler is replaced by a quick stand-in."""

from types import SimpleNamespace

import llvmlite.binding as llvm
import pytest

from combiner.cache import read_checked
from combiner.engine import kernel_cache


@pytest.fixture
def compiles(monkeypatch, tmp_path):
    """compiles(name) makes the compiler give an empty function of that name, and returns a list of its calls."""
    monkeypatch.setenv("COMBINER_CACHE", str(tmp_path))

    def compiles(name):
        code = kernel_cache.target_machine().emit_object(llvm.parse_assembly(f"define void @{name}() {{ ret void }}"))
        calls = []
        monkeypatch.setattr(kernel_cache, "_compile", lambda *words: calls.append(words) or SimpleNamespace(address=1))
        monkeypatch.setattr(kernel_cache, "_object_code", lambda function: code)
        return calls

    return compiles


def test_another_numba_or_processor_has_its_own_file(monkeypatch):
    names = {kernel_cache._fingerprint()}
    monkeypatch.setattr(kernel_cache, "library_stamp", lambda name: "0.1")
    names.add(kernel_cache._fingerprint())
    monkeypatch.setattr(llvm, "get_host_cpu_name", lambda: "other")
    assert len({*names, kernel_cache._fingerprint()}) == 3


def test_code_without_an_entry_point_is_neither_stored_nor_called(compiles, tmp_path, caplog):
    compiles("other")
    assert kernel_cache._load_or_compile("float64").owner.address == 1
    assert list(tmp_path.iterdir()) == []
    assert "every run will compile" in caplog.text


def test_code_that_does_not_give_the_known_fit_is_not_stored(compiles, tmp_path):
    compiles("combiner_run_batch")
    assert kernel_cache._load_or_compile("float64").owner.address == 1
    assert list(tmp_path.iterdir()) == []


@pytest.mark.parametrize("precision", ["float64", "float32"])
def test_the_kernel_gives_the_known_fit(precision):
    assert kernel_cache.gives_known_fit(kernel_cache.kernel(precision).run, precision)


def test_stored_code_without_an_entry_point_is_replaced(compiles, tmp_path, monkeypatch):
    monkeypatch.setattr(kernel_cache, "gives_known_fit", lambda *_: True)
    compiles("other")
    kernel_cache._store(tmp_path / f"kernel-float64-{kernel_cache._fingerprint()}.bin", kernel_cache._object_code(None))
    calls = compiles("combiner_run_batch")
    for _ in range(2):
        loaded = kernel_cache._load_or_compile("float64")
        loaded.run(0, 0, 0)
    assert len(calls) == 1


def test_an_unwritable_cache_only_costs_time(own_cache, compiles, tmp_path, monkeypatch, caplog):
    stored = own_cache / f"kernel-float64-{kernel_cache._fingerprint()}.bin"
    calls = compiles("combiner_run_batch")
    monkeypatch.setattr(kernel_cache, "_object_code", lambda function: read_checked(stored))
    (tmp_path / "file").touch()
    monkeypatch.setenv("COMBINER_CACHE", str(tmp_path / "file" / "cache"))
    loaded = kernel_cache._load_or_compile("float64")
    assert kernel_cache.gives_known_fit(loaded.run, "float64")
    assert len(calls) == 1
    assert "Set COMBINER_CACHE" in caplog.text


def test_the_cache_can_be_switched_off(compiles, tmp_path, monkeypatch):
    compiles("combiner_run_batch")
    monkeypatch.setenv("COMBINER_NO_CACHE", "1")
    assert kernel_cache._load_or_compile("float64").owner.address == 1
    assert list(tmp_path.iterdir()) == []


@pytest.mark.slow
def test_numba_switched_off_is_a_message(run_process, gaussian, tmp_path):
    environment = {"NUMBA_DISABLE_JIT": "1", "COMBINER_CACHE": str(tmp_path / "cache")}
    assert "NUMBA_DISABLE_JIT is set" in run_process("fit", gaussian(1, 1), status=2, env=environment).stderr
