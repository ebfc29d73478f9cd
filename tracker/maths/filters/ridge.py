"""Kernel ridge regression over every cyclic shift of a patch: the filter of CSK and KCF.

What it has learned is the template x̂ and the dual coefficients α̂, each a running average over frames.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from tracker.base.errors import InputError
from tracker.maths.compute.fourier import (
    Fourier,
    Workspace,
    cross_spectrum,
    keep_hermitian,
    mix,
    read_response,
    unpack,
)
from tracker.maths.compute.jit import helper, kernel
from tracker.maths.compute.native import NO_ROUTINE, Routine, execute

KernelFunction = Callable[[np.ndarray, np.ndarray], np.ndarray]

KERNEL_NAMES = ("linear", "gaussian", "polynomial")
LINEAR, GAUSSIAN, POLYNOMIAL, CUSTOM = range(4)


class Kernel(NamedTuple):
    """With n numbers in a patch: x·z/n, exp(-‖x - z‖²/(σ²n)), (x·z/n + 1)^degree, or a user's `routine`."""

    kind: int
    channels: int
    sigma: float
    degree: int
    routine: Routine


class Ridge(NamedTuple):
    """The kernel κ, the label's spectrum ŷ and the regularisation λ."""

    kappa: Kernel
    y_hat: np.ndarray
    lam: float


def make_kernel(choice: str | KernelFunction, fourier: Fourier, sigma: float, degree: int) -> Kernel:
    """A kernel by its name, or from a user's function of two plain (rows, columns, channels) arrays."""
    work, shape = fourier.work, fourier.shape
    if isinstance(choice, str):
        return Kernel(KERNEL_NAMES.index(choice), shape[0], sigma, degree, NO_ROUTINE)

    def run() -> None:
        k = np.asarray(choice(unpack(work.space, *shape), unpack(work.spectrum, *shape)))
        if k.shape != shape[1:] or k.dtype.kind not in "uif" or not np.isfinite(k).all():
            raise InputError(
                f"the kernel function must return finite real numbers of shape {shape[1:]}, one for each "
                f"shift, but returned {k.dtype} of shape {k.shape}"
            )
        work.plane_spectrum[:] = np.fft.fft2(k).ravel()

    return Kernel(CUSTOM, shape[0], sigma, degree, fourier.callbacks.add(run))


@kernel
def respond_ridge(
    work: Workspace,
    ridge: Ridge,
    template: np.ndarray,
    alpha: np.ndarray,
    z_hat: np.ndarray,
    response: np.ndarray,
) -> None:
    """Score all shifts of a sample into `response`."""
    correlate(work, ridge.kappa, template, z_hat)
    k_hat = work.plane_spectrum
    for i in range(alpha.size):
        k_hat[i] *= alpha[i]  # f = F⁻¹(k̂ˣᶻ ⊙ α̂)
    read_response(work, response)


@kernel
def train_ridge(work: Workspace, ridge: Ridge, rate: float, template: np.ndarray, alpha: np.ndarray) -> None:
    """Blend in the sample in `work.spectrum`, whose target is in the middle."""
    kappa, y_hat, lam = ridge
    k_hat, x_hat, eta = work.plane_spectrum, work.spectrum, y_hat.dtype.type(rate)
    correlate(work, kappa, x_hat, x_hat)
    for i in range(alpha.size):
        # α̂ = ŷ / (k̂ˣˣ + λ). k̂ˣˣ is real and, but for rounding, never negative.
        new = y_hat[i] / (abs(k_hat[i].real) + lam)
        alpha[i] += eta * (new - alpha[i])
    mix(template, 1 - rate, x_hat, rate)


@kernel
def correlate(work: Workspace, kappa: Kernel, x: np.ndarray, z: np.ndarray) -> None:
    """Leave the spectrum of k[s] = κ(x, z shifted back by s) in `work.plane_spectrum`."""
    k, k_hat = work.plane, work.plane_spectrum
    cells = k.size
    n = cells * kappa.channels
    if kappa.kind == CUSTOM:  # The routine takes its two arguments from the workspace.
        mix(work.space, 0.0, x, 1.0)
        mix(work.spectrum, 0.0, z, 1.0)
        execute(kappa.routine)
        return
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


@kernel
def _energy(spectra: np.ndarray) -> float:
    real = spectra.real.dtype.type
    parts, total = spectra.view(real), 0.0
    for pair in range(len(parts)):
        part = real(0)
        for i in range(parts.shape[1]):
            part += parts[pair, i] * parts[pair, i]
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
