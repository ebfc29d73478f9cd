"""Two-dimensional FFTs that compiled kernels can run, and the packed layout that they work on.

Real channels are packed in pairs, as the real and imaginary parts of one complex plane, so that one FFT
transforms two. Nothing is ever unpacked: for packed spectra A and B, the sum over the real channels of
conj(a)·b is the Hermitian part of Σ conj(A)·B, which is the real part of its inverse transform.
"""

import ctypes
import functools
import importlib.util
import math
from typing import Any, NamedTuple

import numpy as np

from tracker.maths.compute.jit import index, kernel
from tracker.maths.compute.native import Callbacks, Routine, execute

BACKENDS = ("pyfftw", "scipy")
_ALIGNMENT = 64


class Workspace(NamedTuple):
    """Buffers, flat over rows × columns, and the plans between them. No inverse divides by the size."""

    rows: int
    columns: int
    space: np.ndarray  # (pairs, cells)
    spectrum: np.ndarray
    plane: np.ndarray  # (cells,)
    plane_spectrum: np.ndarray
    forward: Routine  # space to spectrum
    inverse: Routine
    plane_forward: Routine  # plane to plane_spectrum
    plane_inverse: Routine


class Fourier:
    """Owns one workspace, which holds nothing between frames, and its plans."""

    def __init__(
        self, channels: int, rows: int, columns: int, backend: str, dtype: type = np.complex64
    ) -> None:
        self.shape = channels, rows, columns
        self.callbacks = Callbacks()
        # pyFFTW is installed only on the platforms for which it has wheels.
        self._with_fftw = backend == "pyfftw" and importlib.util.find_spec("pyfftw") is not None
        self._plans: list[object] = []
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

    def _plan(self, source: np.ndarray, result: np.ndarray, *, forward: bool) -> Routine:
        if not self._with_fftw:
            import scipy.fft

            transform, norm = (scipy.fft.fft2, "backward") if forward else (scipy.fft.ifft2, "forward")
            return self.callbacks.add(lambda: np.copyto(result, transform(source, norm=norm)))
        import pyfftw  # Only here, so that the other back end loads no GPL code.

        # FFTW_MEASURE picks a plan by timing, so rounding, and with it the track, would vary between runs.
        direction = "FFTW_FORWARD" if forward else "FFTW_BACKWARD"
        plan = pyfftw.FFTW(source, result, axes=(-2, -1), direction=direction, flags=("FFTW_ESTIMATE",))
        self._plans.append(plan)
        address = _execute_nogil(pyfftw)
        return (address, id(plan)) if address else self.callbacks.add(plan.execute)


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


@kernel
def transform(work: Workspace, channels: np.ndarray, taper: np.ndarray, spectrum: np.ndarray) -> None:
    """Write the packed spectra of (channels, cells), times `taper`. An odd last channel pairs with zero."""
    count, cells = channels.shape
    parts = work.space.view(channels.dtype)
    for pair in range(count // 2):
        for i in range(cells):
            parts[pair, 2 * i] = channels[2 * pair, i] * taper[i]
            parts[pair, 2 * i + 1] = channels[2 * pair + 1, i] * taper[i]
    if count % 2:
        for i in range(cells):
            parts[count // 2, 2 * i] = channels[count - 1, i] * taper[i]
            parts[count // 2, 2 * i + 1] = 0
    execute(work.forward)
    mix(spectrum, 0.0, work.spectrum, 1.0)


@kernel
def mix(a: np.ndarray, keep: float, b: np.ndarray, add: float) -> None:
    """a = keep·a + add·b, for two (pairs, cells) arrays of spectra."""
    real = a.real.dtype.type
    first, second = a.view(real), b.view(real)
    for pair in range(len(first)):
        for i in range(first.shape[1]):
            first[pair, i] = real(keep) * first[pair, i] + real(add) * second[pair, i]


@kernel
def read_response(work: Workspace, response: np.ndarray) -> None:
    """Write the real part of the inverse transform of `work.plane_spectrum` into (cells,)."""
    execute(work.plane_inverse)
    plane, scale = work.plane, response.dtype.type(1 / response.size)
    for i in range(plane.size):
        response[i] = plane[i].real * scale


def unpack(spectra: np.ndarray, channels: int, rows: int, columns: int) -> np.ndarray:
    """The real (rows, columns, channels) array whose packed spectra these are."""
    planes = np.fft.ifft2(spectra.reshape(-1, rows, columns))
    return (
        np.stack([planes.real, planes.imag], axis=1).reshape(-1, rows, columns)[:channels].transpose(1, 2, 0)
    )


@kernel
def cross_spectrum(a: np.ndarray, b: np.ndarray, out: np.ndarray) -> None:
    """out = Σ conj(a)·b over the packed planes."""
    for i in range(out.size):
        out[i] = 0
    for pair in range(a.shape[0]):
        for i in range(out.size):
            out[i] += a[pair, i].conjugate() * b[pair, i]


@kernel
def keep_hermitian(spectrum: np.ndarray, rows: int, columns: int) -> None:
    """Replace P[k] by (P[k] + conj(P[-k])) / 2, the spectrum of the real part."""
    half = np.float32(0.5)
    for row in range(rows // 2 + 1):
        opposite = (rows - row if row else 0) * columns
        for column in range(columns):
            here, there = index(row * columns + column), index(opposite + (columns - column if column else 0))
            total = spectrum[here] + spectrum[there].conjugate()
            spectrum[here] = complex(total.real * half, total.imag * half)
            spectrum[there] = spectrum[here].conjugate()


@kernel
def recentre(work: Workspace, spectrum: np.ndarray, down: float, right: float) -> None:
    """Leave in `work.spectrum` the signal shifted cyclically, so that (down, right) comes to (0, 0)."""
    shifted, ramp, columns = work.spectrum, work.plane, work.columns
    vertical, horizontal = np.empty(work.rows, np.complex128), np.empty(columns, np.complex128)
    _phase_ramp(down, vertical)
    _phase_ramp(right, horizontal)
    for row in range(work.rows):
        for column in range(columns):
            ramp[index(row * columns + column)] = vertical[row] * horizontal[column]
    for pair in range(len(spectrum)):
        for i in range(ramp.size):
            shifted[pair, i] = spectrum[pair, i] * ramp[i]


@kernel
def _phase_ramp(shift: float, ramp: np.ndarray) -> None:
    size = ramp.size
    angle = 2 * np.pi * shift / size
    turn, phase = complex(np.cos(angle), np.sin(angle)), 1 + 0j
    ramp[0] = phase
    for k in range(1, size // 2 + 1):
        phase *= turn
        # A complex factor at the Nyquist bin would mix the two channels of a pair.
        ramp[k] = phase.real if 2 * k == size else phase
        ramp[size - k] = ramp[k].conjugate()
