"""How kernels are compiled and cached."""

import hashlib
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path
from types import FunctionType
from typing import Any, TypeVar, cast

import numba
import numpy as np
from llvmlite import ir
from numba.core import cgutils
from numba.core.registry import CPUDispatcher
from numba.extending import intrinsic

Function = TypeVar("Function", bound=Callable[..., Any])

# In a kernel, a cast to int64. It keeps unsigned values from mixing into floats, and keeps Numba
# from compiling a function again for each constant that it is called with.
signed = cast(Callable[[Any], int], np.int64)

_PACKAGE = Path(__file__).parent


@cache
def _kernel_sources_digest(subpackage: str) -> str:
    """Kernels call other kernels only from their own subpackage and from this folder."""
    paths = sorted({*_PACKAGE.glob(f"{subpackage}/**/*.py"), *_PACKAGE.glob("*.py")})
    sources = (path.read_bytes() for path in paths)
    # A file that only has functions for a kernel to inline names `@jit` in its docstring.
    kernels = [source for source in sources if b"@jit" in source or b"llvmlite" in source]
    return hashlib.sha256(b"".join(kernels)).hexdigest()[:10]


def jit(function: Function, **options: Any) -> Function:
    """Compile with Numba, cached on disk and free of the interpreter lock."""
    # Numba notices an edit only in the function's own file. It names its cache after the function,
    # so this also retires code that inlined an edited rule from another file.
    subpackage = function.__module__.partition(".")[2].partition(".")[0]
    function.__qualname__ += f"_{_kernel_sources_digest(subpackage)}"
    # No kernel is called from C, and the wrapper for that takes time to compile.
    options["no_cfunc_wrapper"] = True
    kernel = numba.njit(nogil=True, error_model="numpy", **options)(function)
    # With no folder that it can write to, Numba cannot cache, and compiles for each process.
    with suppress(RuntimeError):
        kernel.enable_caching()
    return cast(Function, kernel)


class _Inlined(CPUDispatcher):
    """Compiled without the code that would unpack arguments from Python, which takes longer to
    compile than most of these functions do. A call from Python goes to a twin that has it."""

    twin: Callable[..., Any]

    def __call__(self, *arguments: Any) -> Any:
        return self.twin(*arguments)


def inlined(function: Function, **options: Any) -> Function:
    options |= {"_nrt": False, "forceinline": True}
    copy = FunctionType(function.__code__, function.__globals__, closure=function.__closure__)
    copy.__qualname__ = f"{function.__qualname__}_for_python"
    kernel: Any = jit(function, no_cpython_wrapper=True, **options)
    kernel.__class__, kernel.twin = _Inlined, jit(copy, **options)
    return cast(Function, kernel)


def jit_inline(function: Function) -> Function:
    """`jit`, for a part of a hot loop. It is inlined and may not allocate or return arrays.

    Counting references to the arrays that it is passed would otherwise cost more than its work.
    """
    return inlined(function)


def jit_sums(function: Function) -> Function:
    """`jit_inline`, free to fuse multiplications and reorder sums, so that they vectorise."""
    return inlined(function, fastmath={"contract", "reassoc", "nsz"})


@intrinsic
def prefetch(typing, array, indices):  # type: ignore[no-untyped-def]
    """In a kernel, start to fetch `array[indices]` from memory, without waiting for it."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> None:
        kinds = signature.args
        matrix = context.make_array(kinds[0])(context, builder, values[0])
        given = zip(cgutils.unpack_tuple(builder, values[1]), kinds[1], strict=True)
        place = [context.cast(builder, index, kind, numba.intp) for index, kind in given]
        address = cgutils.get_item_pointer(context, builder, kinds[0], matrix, place)
        kind = ir.FunctionType(ir.VoidType(), [cgutils.voidptr_t, *[cgutils.int32_t] * 3])
        hint = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
        read_into_all_caches = map(cgutils.int32_t, (0, 3, 1))
        builder.call(hint, [builder.bitcast(address, cgutils.voidptr_t), *read_into_all_caches])

    return numba.void(array, indices), emit
