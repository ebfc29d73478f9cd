"""Kernel correlation: κ between one patch and every cyclic shift of another, by FFT."""

from typing import NamedTuple

import numpy as np

from tracker.compute.fourier import Workspace, cross_spectrum, execute, keep_hermitian
from tracker.compute.jit import helper

KERNEL_NAMES = ("linear", "gaussian", "polynomial")
LINEAR, GAUSSIAN, POLYNOMIAL = range(3)


class Kernel(NamedTuple):
    """With n numbers in a patch: x·z/n, exp(-‖x - z‖²/(σ²n)), or (x·z/n + 1) to the power `degree`."""

    kind: int
    channels: int
    sigma: float
    degree: int


@helper
def correlate(work: Workspace, kappa: Kernel, x: np.ndarray, z: np.ndarray) -> None:
    """Leave the spectrum of k[s] = κ(x, z shifted back by s) in `work.plane_spectrum`."""
    k, k_hat = work.plane, work.plane_spectrum
    cells = k.size
    n = cells * kappa.channels
    cross_spectrum(x, z, k_hat)
    if kappa.kind == LINEAR:
        keep_hermitian(k_hat, work.rows, work.columns)
        for i in range(cells):
            k_hat[i] *= 1 / n
        return
    execute(work.plane_inverse)  # The real part of k is now cells × (x·z), for every shift.
    if kappa.kind == GAUSSIAN:
        norms, scale = _energy(x) + _energy(z), 1 / (kappa.sigma**2 * n * cells)
        for i in range(cells):
            k[i] = _decay(max(norms - 2.0 * k[i].real, 0.0) * scale)
    else:
        for i in range(cells):
            k[i] = (k[i].real / (n * cells) + 1.0) ** kappa.degree
    execute(work.plane_forward)


@helper
def _energy(spectra: np.ndarray) -> float:
    total = 0.0
    for pair in range(len(spectra)):
        part = spectra.real.dtype.type(0)
        for i in range(spectra.shape[1]):
            value = spectra[pair, i]
            part += value.real * value.real + value.imag * value.imag
        total += part
    return total


@helper
def _decay(x: float) -> float:
    """exp(-x) for x ≥ 0, to 1e-13, in a form that vectorises: a series for exp(-x/128), squared 7 times."""
    y = -min(x, 40.0) / 128
    value = 1 + y * (1 + y * (1 / 2 + y * (1 / 6 + y * (1 / 24 + y * (1 / 120 + y * (1 / 720 + y / 5040))))))
    for _ in range(7):
        value *= value
    return value
