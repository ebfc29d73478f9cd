"""Keeping the server's memory near what it uses."""

import ctypes
import platform

_ON_GLIBC = platform.libc_ver()[0] == "glibc"


def return_freed_memory() -> None:
    """Left alone, glibc keeps freed frames for each thread that made them, some 270 MB of 1080p video."""
    if _ON_GLIBC:
        ctypes.CDLL(None).malloc_trim(0)
