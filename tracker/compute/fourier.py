"""Two-dimensional FFTs that compiled kernels can run, and the packed layout that they work on.

Real channels are packed in pairs, as the real and imaginary parts of one complex plane, so that one FFT
transforms two. Nothing is ever unpacked: for packed spectra A and B, the sum over the real channels of
conj(a)·b is the Hermitian part of Σ conj(A)·B, which is the real part of its inverse transform.
"""

import ctypes
import functools
import math
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from llvmlite import ir
from numba import types
from numba.extending import intrinsic

from tracker.compute.jit import helper, kernel

BACKENDS = ("pyfftw", "scipy")
_ALIGNMENT = 64

Plan = tuple[int, int]  # The address of a C function, and its one argument.


class Workspace(NamedTuple):
    """Buffers, flat over rows × columns, and the plans between them. No inverse divides by the size."""

    rows: int
    columns: int
    space: np.ndarray  # (pairs, cells)
    spectrum: np.ndarray
    plane: np.ndarray  # (cells,)
    plane_spectrum: np.ndarray
    forward: Plan  # space to spectrum
    inverse: Plan
    plane_forward: Plan  # plane to plane_spectrum
    plane_inverse: Plan


class Fourier:
    """Owns one workspace. It holds nothing between frames, so a copy starts with fresh plans."""

    def __init__(
        self, channels: int, rows: int, columns: int, backend: str, dtype: type = np.complex64
    ) -> None:
        self.shape = channels, rows, columns
        self._dtype = dtype
        self._backend = backend
        self._keep_alive: list[object] = []
        pairs = (channels + 1) // 2
        space, spectrum = (_aligned_zeros((pairs, rows, columns), dtype) for _ in range(2))
        plane, plane_spectrum = (_aligned_zeros((rows, columns), dtype) for _ in range(2))
        self.work = Workspace(
            rows,
            columns,
            space.reshape(pairs, -1),
            spectrum.reshape(pairs, -1),
            plane.reshape(-1),
            plane_spectrum.reshape(-1),
            self._plan(space, spectrum, forward=True),
            self._plan(spectrum, space, forward=False),
            self._plan(plane, plane_spectrum, forward=True),
            self._plan(plane_spectrum, plane, forward=False),
        )

    def __reduce__(self) -> tuple[type, tuple[Any, ...]]:
        return Fourier, (*self.shape, self._backend, self._dtype)

    def _plan(self, source: np.ndarray, result: np.ndarray, *, forward: bool) -> Plan:
        if self._backend == "scipy":
            import scipy.fft

            transform, norm = (scipy.fft.fft2, "backward") if forward else (scipy.fft.ifft2, "forward")
            return self._callback(lambda: np.copyto(result, transform(source, norm=norm)))
        import pyfftw  # Only here, so that the other back end loads no GPL code.

        # FFTW_MEASURE picks a plan by timing, so rounding, and with it the track, would vary between runs.
        direction = "FFTW_FORWARD" if forward else "FFTW_BACKWARD"
        plan = pyfftw.FFTW(source, result, axes=(-2, -1), direction=direction, flags=("FFTW_ESTIMATE",))
        self._keep_alive.append(plan)
        address = _execute_nogil(pyfftw)
        return (address, id(plan)) if address else self._callback(plan.execute)

    def _callback(self, transform: Callable[[], None]) -> Plan:
        function = ctypes.CFUNCTYPE(None, ctypes.c_void_p)(lambda _: transform())
        self._keep_alive.append(function)
        return ctypes.cast(function, ctypes.c_void_p).value or 0, 0


def _aligned_zeros(shape: tuple[int, ...], dtype: type) -> np.ndarray:
    """FFTW picks its code by alignment, so that must not be left to chance."""
    size = math.prod(shape) * np.dtype(dtype).itemsize
    memory = np.zeros(size + _ALIGNMENT, np.uint8)
    start = -memory.ctypes.data % _ALIGNMENT
    return memory[start : start + size].view(dtype).reshape(shape)


@functools.cache
def _execute_nogil(pyfftw: Any) -> int:
    """The address of pyFFTW's C method `FFTW.execute_nogil`, or 0 in a version whose layout is unknown.

    It is the fifth C method that `pyfftw.pxd` declares. Calling it directly lets one kernel run several
    FFTs without taking the GIL, which is what makes threads pay.
    """
    if not pyfftw.__version__.startswith("0.15."):
        return 0
    signature = ctypes.PYFUNCTYPE(ctypes.POINTER(ctypes.c_size_t), ctypes.py_object, ctypes.c_char_p)
    return int(signature(("PyCapsule_GetPointer", ctypes.pythonapi))(pyfftw.FFTW.__pyx_vtable__, None)[4])


@intrinsic
def execute(typing_context: Any, plan: Any) -> Any:
    """Run a plan from inside a kernel."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        address, argument = (builder.extract_value(arguments[0], index) for index in range(2))
        function = builder.inttoptr(address, ir.FunctionType(ir.VoidType(), [argument.type]).as_pointer())
        builder.call(function, [argument])
        return context.get_dummy_value()

    return types.none(plan), generate


@kernel
def load(work: Workspace, channels: np.ndarray, taper: np.ndarray) -> None:
    """Transform (channels, cells), times `taper`, into `work.spectrum`."""
    _pack(channels, taper, work.space)
    execute(work.forward)


@helper
def read_response(work: Workspace, response: np.ndarray) -> None:
    """Write the real part of the inverse transform of `work.plane_spectrum` into (rows, columns)."""
    execute(work.plane_inverse)
    plane, scores = work.plane, response.reshape(-1)
    for i in range(plane.size):
        scores[i] = plane[i].real / plane.size


@helper
def _pack(channels: np.ndarray, taper: np.ndarray, packed: np.ndarray) -> None:
    """An odd last channel pairs with zero."""
    count, cells = channels.shape
    parts = packed.view(channels.dtype)
    for pair in range(count // 2):
        for i in range(cells):
            parts[pair, 2 * i] = channels[2 * pair, i] * taper[i]
            parts[pair, 2 * i + 1] = channels[2 * pair + 1, i] * taper[i]
    if count % 2:
        for i in range(cells):
            parts[count // 2, 2 * i] = channels[count - 1, i] * taper[i]
            parts[count // 2, 2 * i + 1] = 0


def unpack(spectra: np.ndarray, channels: int, rows: int, columns: int) -> np.ndarray:
    """The real (rows, columns, channels) array whose packed spectra these are."""
    planes = np.fft.ifft2(spectra.reshape(-1, rows, columns))
    return (
        np.stack([planes.real, planes.imag], axis=1).reshape(-1, rows, columns)[:channels].transpose(1, 2, 0)
    )


@helper
def cross_spectrum(a: np.ndarray, b: np.ndarray, out: np.ndarray) -> None:
    """out = Σ conj(a)·b over the packed planes."""
    for i in range(out.size):
        out[i] = 0
    for pair in range(a.shape[0]):
        for i in range(out.size):
            out[i] += a[pair, i].conjugate() * b[pair, i]


@helper
def keep_hermitian(spectrum: np.ndarray, rows: int, columns: int) -> None:
    """Replace P[k] by (P[k] + conj(P[-k])) / 2, the spectrum of the real part."""
    half = np.float32(0.5)
    for row in range(rows // 2 + 1):
        opposite = (rows - row if row else 0) * columns
        for column in range(columns):
            here, there = row * columns + column, opposite + (columns - column if column else 0)
            mean = (spectrum[here] + spectrum[there].conjugate()) * half
            spectrum[here] = mean
            spectrum[there] = mean.conjugate()


@kernel
def recentre(work: Workspace, down: float, right: float) -> None:
    """Shift the signal in `work.spectrum` cyclically, so that what was at (down, right) comes to (0, 0)."""
    vertical, horizontal = _phase_ramp(work.rows, down), _phase_ramp(work.columns, right)
    spectrum, ramp, columns = work.spectrum, work.plane, work.columns
    for row in range(work.rows):
        for column in range(columns):
            ramp[row * columns + column] = vertical[row] * horizontal[column]
    for pair in range(spectrum.shape[0]):
        for i in range(ramp.size):
            spectrum[pair, i] *= ramp[i]


@helper
def _phase_ramp(size: int, shift: float) -> np.ndarray:
    ramp = np.empty(size, np.complex128)
    angle = 2 * np.pi * shift / size
    turn, phase = complex(np.cos(angle), np.sin(angle)), 1 + 0j
    ramp[0] = phase
    for k in range(1, size // 2 + 1):
        phase *= turn
        # A complex factor at the Nyquist bin would mix the two channels of a pair.
        ramp[k] = phase.real if 2 * k == size else phase
        ramp[size - k] = ramp[k].conjugate()
    return ramp
