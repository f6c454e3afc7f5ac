"""Compiles the kernel once per machine, and keeps its machine code on disk.

numba's own cache would do, but importing numba and loading from it takes most of a second, and it raises where
nothing is writable. So numba runs only to compile, and later runs load the object file with llvmlite alone.
"""

import ctypes
import hashlib
import logging
import re
import threading
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

import llvmlite
import llvmlite.binding as llvm

from combiner.cache import cache_folder, cache_is_off, library_stamp, read_checked, write_checked
from combiner.engine.known_fit import gives_known_fit
from combiner.errors import input_error

_ENTRY = "combiner_run_batch"
_PROTOTYPE = ctypes.CFUNCTYPE(None, ctypes.c_void_p, ctypes.c_void_p, ctypes.c_void_p)
_MATH_LIBRARY = re.compile(r"llvm\..*|exp|log|pow|atan2|a?(sin|cos|tan)h?")


@dataclass(frozen=True)
class Kernel:
    """`run` releases the interpreter lock. `owner` keeps its code in memory.

    `is_linked` says that we linked it, and not numba, so that linking is known to work on this machine.
    """

    run: Callable[[bytes, bytes, bytes], None]
    owner: Any
    is_linked: bool


_log = logging.getLogger("combiner")
_lock = threading.Lock()
_loaded: dict[str, Kernel] = {}


def kernel(precision: str = "float64") -> Kernel:
    """The kernel, from memory, from the cache or newly compiled. A damaged or unwritable cache only costs time."""
    with _lock:
        if precision not in _loaded:
            _loaded[precision] = _load_or_compile(precision)
        return _loaded[precision]


def _processor() -> tuple[str, str]:
    features = ""
    with suppress(RuntimeError):  # LLVM cannot list them on every platform
        features = llvm.get_host_cpu_features().flatten()
    return llvm.get_host_cpu_name(), features


def _fingerprint() -> str:
    here = Path(__file__).parent
    sources = [here / "records.py", Path(__file__), *sorted((here / "kernel").glob("*.py"))]
    versions = llvmlite.__version__, library_stamp("numba")
    machine = repr((llvm.get_process_triple(), _processor(), versions)).encode()
    return hashlib.sha256(b"".join([machine, *(source.read_bytes() for source in sources)])).hexdigest()[:24]


@cache
def vector_bytes() -> int:
    """The width of the processor's widest vectors."""
    features = _processor()[1].split(",")
    return 64 if "+avx512f" in features else 32 if "+avx" in features else 16


def target_machine(optimisation: int = 3) -> Any:
    llvm.initialize_native_target()
    llvm.initialize_native_asmprinter()
    name, features = _processor()
    target = llvm.Target.from_triple(llvm.get_process_triple())
    return target.create_target_machine(cpu=name, features=features, opt=optimisation, jit=True)


def linked(code: bytes) -> Any:
    """An object file in memory. Its functions can be called for as long as this is kept."""
    engine = llvm.create_mcjit_compiler(llvm.parse_assembly(""), target_machine())
    engine.add_object_file(llvm.ObjectFileRef.from_data(code))
    engine.finalize_object()
    return engine


def _load_or_compile(precision: str) -> Kernel:
    if cache_is_off():
        return _numba_kernel(_compile(precision, "is done in every run while COMBINER_NO_CACHE is set"))
    path = cache_folder() / f"kernel-{precision}-{_fingerprint()}.bin"
    if (stored := read_checked(path)) and (loaded := _link(stored)):
        return loaded
    function = _compile(precision, "is done once")
    # Only code that has been linked and has worked is stored: later runs would otherwise fail on it again and again.
    if (code := _object_code(function)) and (loaded := _link(code)) and gives_known_fit(loaded.run, precision):
        _store(path, code)
        return loaded
    _log.warning("It cannot be kept with this version of numba on this machine, so every run will compile it.")
    return _numba_kernel(function)


def _store(path: Path, code: bytes) -> None:
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        write_checked(path, code)
    except OSError as error:
        _log.warning(
            "It cannot be kept in %s (%s). Set COMBINER_CACHE to a writable folder.", path.parent, error.strerror
        )


def _compile(precision: str, how_often: str) -> Any:
    """The kernel as a numba `cfunc`."""
    from numba import cfunc, config, types

    if config.DISABLE_JIT:
        cause = "NUMBA_DISABLE_JIT is set, but the solver must be compiled and cannot run as Python"
        raise input_error(cause, "Unset it for one run, which compiles the solver and keeps it")
    from combiner.engine.kernel.fits import entry_point

    purpose = "" if precision == "float64" else " for large runs of toys"
    _log.warning("Compiling the solver%s. This takes about 10 s, and %s.", purpose, how_often)
    table = types.CPointer(types.int64)
    return cfunc(types.none(table, table, table), error_model="numpy")(entry_point(precision))


def _numba_kernel(function: Any) -> Kernel:
    return Kernel(_PROTOTYPE(function.address), function, is_linked=False)


def _object_code(function: Any) -> bytes | None:
    """An object file that runs without numba, or None if the function needs numba's runtime."""
    module, machine = llvm.parse_assembly(function.inspect_llvm()), target_machine()
    for defined in (candidate for candidate in module.functions if not candidate.is_declaration):
        defined.linkage = "external" if defined.name == function.native_name else "internal"
    module.get_function(function.native_name).name = _ENTRY
    passes = llvm.create_pass_builder(machine, llvm.create_pipeline_tuning_options(speed_level=2))
    passes.getModulePassManager().run(module, passes)
    if not all(_MATH_LIBRARY.fullmatch(other.name) for other in module.functions if other.is_declaration):
        return None
    return machine.emit_object(module)


def _link(code: bytes) -> Kernel | None:
    """None if the code has no entry point: a call to the address zero would crash the process."""
    engine = linked(code)
    address = engine.get_function_address(_ENTRY)
    return Kernel(_PROTOTYPE(address), (engine, code), is_linked=True) if address else None
