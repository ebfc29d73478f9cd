"""Keeping the server small. Left alone, glibc holds on to freed frames, for each thread that made some."""

import ctypes
import platform

_GLIBC = ctypes.CDLL(None) if platform.libc_ver()[0] == "glibc" else None
_M_ARENA_MAX = -8


def share_one_heap() -> None:
    """Let the threads that are still to start reuse each other's freed memory."""
    if _GLIBC:
        _GLIBC.mallopt(_M_ARENA_MAX, 1)


def return_freed_memory() -> None:
    """Give it back to the system."""
    if _GLIBC:
        _GLIBC.malloc_trim(0)
