"""Compiles the kernel once per machine, and keeps its machine code on disk.

numba's own cache would do, but importing numba and loading from it takes most of a second, and it raises where
nothing is writable. So numba runs only to compile, and later runs load the object file with llvmlite alone.
"""

import ctypes
import hashlib
import logging
import os
import re
import threading
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import llvmlite
import llvmlite.binding as llvm
import platformdirs

from combiner.atomic import write_atomically

_ENTRY = "combiner_run_batch"
_PROTOTYPE = ctypes.CFUNCTYPE(None, ctypes.c_void_p, ctypes.c_void_p, ctypes.c_void_p)
_MATH_LIBRARY = re.compile(r"llvm\..*|exp|log|pow|atan2|a?(sin|cos|tan)h?")
_CHECKSUM_BYTES = 32


@dataclass(frozen=True)
class Kernel:
    """`run` releases the interpreter lock. `owner` keeps its code in memory."""

    run: Callable[[int, int, int], None]
    owner: Any


_log = logging.getLogger("combiner")
_lock = threading.Lock()
_loaded: list[Kernel] = []


def kernel() -> Kernel:
    """The kernel, from memory, from the cache or newly compiled. A damaged or unwritable cache only costs time."""
    with _lock:
        if not _loaded:
            llvm.initialize_native_target()
            llvm.initialize_native_asmprinter()
            path = cache_folder() / f"kernel-{_fingerprint()}.bin"
            stored = b""
            with suppress(OSError):
                stored = path.read_bytes()
            if hashlib.sha256(stored[_CHECKSUM_BYTES:]).digest() == stored[:_CHECKSUM_BYTES]:
                _loaded.append(_link(stored[_CHECKSUM_BYTES:]))
            else:
                _log.warning("Compiling the solver. This takes about 10 s, and is done once.")
                _loaded.append(_compile(path))
        return _loaded[0]


def cache_folder() -> Path:
    return Path(os.environ.get("COMBINER_CACHE") or platformdirs.user_cache_dir("combiner"))


def _processor() -> tuple[str, str]:
    features = ""
    with suppress(RuntimeError):  # LLVM cannot list them on every platform
        features = llvm.get_host_cpu_features().flatten()
    return llvm.get_host_cpu_name(), features


def _fingerprint() -> str:
    here = Path(__file__).parent
    sources = [here / "records.py", Path(__file__), *sorted((here / "kernel").glob("*.py"))]
    machine = repr((llvm.get_process_triple(), _processor(), llvmlite.__version__)).encode()
    return hashlib.sha256(b"".join([machine, *(source.read_bytes() for source in sources)])).hexdigest()[:24]


def _target_machine() -> Any:
    name, features = _processor()
    target = llvm.Target.from_triple(llvm.get_process_triple())
    return target.create_target_machine(cpu=name, features=features, opt=3, jit=True)


def _compile(path: Path) -> Kernel:
    from numba import cfunc, types

    from combiner.engine.kernel.fits import run_batch

    table = types.CPointer(types.int64)
    function = cfunc(types.none(table, table, table), error_model="numpy")(run_batch)
    module, machine = llvm.parse_assembly(function.inspect_llvm()), _target_machine()
    for defined in (candidate for candidate in module.functions if not candidate.is_declaration):
        defined.linkage = "external" if defined.name == function.native_name else "internal"
    module.get_function(function.native_name).name = _ENTRY
    passes = llvm.create_pass_builder(machine, llvm.create_pipeline_tuning_options(speed_level=2))
    passes.getModulePassManager().run(module, passes)
    if not all(_MATH_LIBRARY.fullmatch(other.name) for other in module.functions if other.is_declaration):
        return Kernel(_PROTOTYPE(function.address), function)  # it needs numba's runtime, so it cannot be stored
    code = machine.emit_object(module)
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        write_atomically(path, hashlib.sha256(code).digest() + code)
    except OSError as error:
        _log.warning(
            "It cannot be kept in %s (%s). Set COMBINER_CACHE to a writable folder.", path.parent, error.strerror
        )
    return _link(code)


def _link(code: bytes) -> Kernel:
    engine = llvm.create_mcjit_compiler(llvm.parse_assembly(""), _target_machine())
    engine.add_object_file(llvm.ObjectFileRef.from_data(code))
    engine.finalize_object()
    return Kernel(_PROTOTYPE(engine.get_function_address(_ENTRY)), (engine, code))
