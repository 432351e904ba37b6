"""Compile a loop with numba, once for each installation."""

import hashlib
import inspect
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

import numba

# For a kernel's small parts. They are compiled into it, so they need no cache of their own.
inlined: Any = numba.njit(inline="always")


def kernel(function: Callable[..., Any]) -> Any:
    """It runs without the GIL, and divides by zero as NumPy does.

    Each mix of argument types is compiled apart, so callers should always pass the same.
    """
    # numba notices a change only to the kernel's own file, and not to those that it draws on.
    # It files machine code under this name.
    function.__qualname__ += "_" + _digest(Path(inspect.getfile(function)).parent)
    compiled = numba.njit(nogil=True, error_model="numpy")(function)
    with suppress(RuntimeError):
        # Beside the source or else in the user's cache folder. It fails if neither can be written.
        compiled.enable_caching()
    return compiled


@cache
def _digest(folder: Path) -> str:
    sources = [Path(__file__), *sorted(folder.glob("*.py"))]
    return hashlib.sha256(b"".join(path.read_bytes() for path in sources)).hexdigest()[:12]
