"""How kernels are compiled, and the memory that they work on."""

import math
import pickle
import zlib
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

import llvmlite.binding as llvm
import numba
import numpy as np
from numba.core import caching, codegen, compiler, serialize

CACHE_LINE = 64
_OPTIONS: dict[str, Any] = {"error_model": "numpy", "_nrt": False, "no_cfunc_wrapper": True}
_INLINED: dict[str, Any] = {"forceinline": True, "no_cpython_wrapper": True}


def kernel(function: Callable[..., Any]) -> Any:
    """Compiles a function that Python calls, and caches it on disk where a folder is writable.

    Kernels release the GIL and cannot allocate. That spares them Numba's reference counts, whose
    atomic updates would bounce between the cores at every call.
    """
    # Numba would notice a change to the kernel's own file alone, and not to what it inlines.
    function.__qualname__ += "_" + _digest(Path(function.__code__.co_filename).parent)
    compiled = numba.njit(**_OPTIONS, nogil=True, pipeline_class=_Compiler)(function)
    with suppress(RuntimeError):  # A read-only install with no home compiles in each process.
        compiled._cache = _Cache(function)
    return compiled


def inline(function: Callable[..., Any]) -> Any:
    """Compiles a function that only kernels call."""
    return numba.njit(**_OPTIONS, **_INLINED, pipeline_class=_Compiler)(function)


class _Library(codegen.JITCodeLibrary):
    """A kernel's code, which is optimised once, after all that it calls has been linked in.

    Numba's own passes take several times as long, most of it to unroll loops for no gain.
    """

    def _optimize_functions(self, module: Any) -> None:
        module.data_layout = self._codegen._data_layout
        passes = llvm.create_new_module_pass_manager()
        passes.add_sroa_pass()
        passes.add_instruction_combine_pass()
        passes.add_simplify_cfg_pass()
        passes.run(module, self._pass_builder())

    def _optimize_final_module(self) -> None:
        builder = self._pass_builder()
        builder.getModulePassManager().run(self._final_module, builder)

    def _pass_builder(self) -> Any:
        options = llvm.create_pipeline_tuning_options(
            speed_level=min(int(vars(numba.config)["OPT"]), 2)
        )
        options.loop_unrolling = options.loop_interleaving = options.slp_vectorization = False
        return llvm.create_pass_builder(self._codegen._tm, options)


class _InlinedLibrary(_Library):
    """Code that is optimised and translated only as a part of the kernels that call it."""

    def _optimize_final_module(self) -> None:
        self._shared_module = self._final_module.clone()
        for module, linkage in (
            (self._shared_module, "linkonce_odr"),
            (self._final_module, "available_externally"),
        ):
            for function in module.functions:
                if not function.is_declaration:
                    function.linkage = linkage


class _Compiler(compiler.Compiler):
    def define_pipelines(self) -> Any:
        state = self.state
        kind = _InlinedLibrary if state.flags.no_cpython_wrapper else _Library
        state.library = kind(state.targetctx.codegen(), state.func_id.func_qualname)
        state.library.enable_object_caching()
        return super().define_pipelines()


class _Checksummed(caching.CompileResultCacheImpl):
    """Stores machine code under zlib's checksum. Damaged code would crash the process."""

    def reduce(self, cres: Any) -> bytes:
        return zlib.compress(serialize.dumps(super().reduce(cres)), level=0)

    def rebuild(self, target_context: Any, payload: bytes) -> Any:
        return super().rebuild(target_context, pickle.loads(zlib.decompress(payload)))


class _Cache(caching.FunctionCache):
    """Numba's cache, where a file that cannot be read or written costs only a compilation."""

    _impl_class = _Checksummed

    def load_overload(self, sig: Any, target_context: Any) -> Any:
        try:
            return super().load_overload(sig, target_context)
        except Exception:  # A damaged pickle can raise anything.
            with suppress(OSError):
                self.flush()
            return None

    def save_overload(self, sig: Any, data: Any) -> None:
        with suppress(Exception):  # It also reads the index, which may still be damaged.
            super().save_overload(sig, data)


@cache
def _digest(folder: Path) -> str:
    """Of the sources that a kernel may inline: those beside it, and these building blocks."""
    sources = sorted({*folder.glob("*.py"), *Path(__file__).parent.glob("*.py")})
    return f"{zlib.crc32(b''.join(path.read_bytes() for path in sources)):08x}"


def aligned_zeros(*shape: int, dtype: type = np.float32) -> np.ndarray:
    """Returns zeros that start on a cache line, on huge pages where NumPy can get them."""
    size = math.prod(shape)
    memory: np.ndarray = np.zeros(size + CACHE_LINE, dtype)
    start = -memory.ctypes.data % CACHE_LINE // memory.itemsize
    return memory[start : start + size].reshape(shape)
