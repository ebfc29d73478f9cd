"""Compiled kernels on disk, one checksummed file each.

numba's own cache runs a damaged file, cannot read a folder that it cannot write, and misses a change to a
callee. This one takes its place through parts of numba that are not public, so pyproject.toml admits only the
versions of numba that it has been tested with.
"""

import contextlib
import functools
import hashlib
import logging
import os
import pickle
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numba
import platformdirs
from numba.core.compiler import CompileResult
from numba.core.runtime import rtsys
from numba.core.serialize import dumps

_PACKAGE = Path(__file__).parents[2]
# The folders that hold kernels, each with those whose constants, types and helpers its kernels can build in.
_DEPENDENCIES = {"maths": ("maths",), "engine": ("maths", "engine")}
_CHECKSUM_BYTES = 32


class KernelCache:
    """The files of one kernel. One that is stale or damaged counts as missing, and is written again."""

    def __init__(
        self,
        function: Callable[..., Any],
        caller: str,
        callees: Callable[[str], list[Any]],
        link: Callable[..., object],
    ) -> None:
        """`callees` lists what a piece of LLVM code calls, and `link` makes one of those ready."""
        self._module, self._name = function.__module__, f"{function.__name__}-for-{caller}"
        self._callees, self._link = callees, link
        # Read at import, so that an edit made while this process runs is not taken for the code that it has.
        self._source = b"".join(map(_source_digest, _DEPENDENCIES[self._module.split(".")[1]]))

    def read(self, types: tuple[Any, ...], context: Any) -> bytes | None:
        """The content of a sound file for those argument types, if there is one."""
        for folder in folders():
            with contextlib.suppress(OSError):
                content = (folder / self._file_name(types, context)).read_bytes()
                checksum, payload = content[:_CHECKSUM_BYTES], content[_CHECKSUM_BYTES:]
                if checksum == self._checksum(payload):
                    return payload
        return None

    def load_overload(self, types: tuple[Any, ...], context: Any) -> Any:
        """The compiled kernel for those argument types, or None."""
        if not (payload := self.read(types, context)):
            _announce_compiling()
            return None
        callees, parts = pickle.loads(payload)
        rtsys.initialize(context)
        for callee in callees:
            self._link(*callee)
        return CompileResult._rebuild(context, *parts)

    def save_overload(self, types: tuple[Any, ...], result: Any) -> None:
        """Keep a freshly compiled kernel. A full disk costs the cache, not the run."""
        if folder := writable_folder():
            payload = dumps((self._callees(result.library.get_llvm_str()), result._reduce()))
            with contextlib.suppress(OSError):
                (folder / self._file_name(types, result.target_context)).write_bytes(
                    self._checksum(payload) + payload
                )

    def _file_name(self, types: tuple[Any, ...], context: Any) -> str:
        """Each processor and version has its own file, so that machines can share a folder."""
        versions = numba.__version__, sys.version
        variant = types, context.codegen().magic_tuple(), numba.config.BOUNDSCHECK, versions
        return f"{self._module}.{self._name}-{hashlib.sha256(repr(variant).encode()).hexdigest():.16}.kernel"

    def _checksum(self, payload: bytes) -> bytes:
        return hashlib.sha256(self._source + payload).digest()


def folders() -> list[Path]:
    """Where kernels are kept, in order of preference."""
    if chosen := os.environ.get("NUMBA_CACHE_DIR"):
        return [Path(chosen, "kcf-tracker")]
    return [_PACKAGE / "__pycache__", platformdirs.user_cache_path("kcf-tracker")]


@functools.cache
def writable_folder() -> Path | None:
    """The folder that new kernels go to, if there is one."""
    for folder in folders():
        with contextlib.suppress(OSError):
            folder.mkdir(parents=True, exist_ok=True)
            if os.access(folder, os.W_OK):
                return folder
    return None


@functools.cache
def _announce_compiling() -> None:
    logging.getLogger("tracker").warning(
        "Compiling the tracker for this machine. It takes under a minute, once."
        if writable_folder()
        else "Compiling the tracker. To do it only once, set NUMBA_CACHE_DIR to a writable folder."
    )


@functools.cache
def _source_digest(folder: str) -> bytes:
    return hashlib.sha256(b"".join(map(Path.read_bytes, sorted(_PACKAGE.glob(f"{folder}/**/*.py"))))).digest()
