"""Kernel ridge regression over every cyclic shift of a patch: the filter of CSK and KCF.

What it has learned is the template x̂ and the dual coefficients α̂, each a running average over frames.
"""

from typing import NamedTuple

import numpy as np

from tracker.maths.compute.fourier import Workspace, mix, read_response
from tracker.maths.compute.jit import kernel
from tracker.maths.filters.kernels import Kernel, correlate


class Ridge(NamedTuple):
    """The kernel κ, the label's spectrum ŷ and the regularisation λ."""

    kappa: Kernel
    y_hat: np.ndarray
    lam: float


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
