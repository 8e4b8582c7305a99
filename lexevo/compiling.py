"""How kernels are compiled and cached."""

import hashlib
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
import numpy as np

Function = TypeVar("Function", bound=Callable[..., Any])

# In a kernel, a cast to int64. It keeps unsigned values from mixing into floats, and keeps Numba
# from compiling a function again for each constant that it is called with.
signed = cast(Callable[[Any], int], np.int64)


@cache
def _kernel_sources_digest(folder: Path) -> str:
    """Kernels call other kernels only from their own folder and from this one."""
    paths = sorted({*folder.glob("*.py"), *Path(__file__).parent.glob("*.py")})
    sources = (path.read_bytes() for path in paths)
    kernels = [source for source in sources if b"@compiled" in source or b"llvmlite" in source]
    return hashlib.sha256(b"".join(kernels)).hexdigest()[:10]


def compiled(function: Function, **options: Any) -> Function:
    """Compile with Numba, cached on disk and free of the interpreter lock."""
    # Numba notices an edit only in the function's own file. It names its cache after the function,
    # so this also retires code that inlined an edited rule from another file.
    function.__qualname__ += (
        f"_{_kernel_sources_digest(Path(function.__code__.co_filename).parent)}"
    )
    kernel = numba.njit(nogil=True, error_model="numpy", **options)(function)
    # With no folder that it can write to, Numba cannot cache, and compiles for each process.
    with suppress(RuntimeError):
        kernel.enable_caching()
    return cast(Function, kernel)


def compiled_inner(function: Function) -> Function:
    """`compiled`, for a part of a hot loop. It is inlined and may not allocate or return arrays.

    Counting references to the arrays that it is passed would otherwise cost more than its work.
    """
    return compiled(function, _nrt=False, forceinline=True)
