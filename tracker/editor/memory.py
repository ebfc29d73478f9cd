"""Keeping the server's memory near what it uses."""

import ctypes
import platform

_MMAP_THRESHOLD = -3  # mallopt's name for the size from which a block goes back to the system when freed
_LARGE_BYTES = 2**18


def return_frames_when_freed() -> None:
    """Left alone, glibc keeps freed frames for each thread that made them, some 270 MB of 1080p video."""
    if platform.libc_ver()[0] == "glibc":
        ctypes.CDLL(None).mallopt(_MMAP_THRESHOLD, _LARGE_BYTES)
