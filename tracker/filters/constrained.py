"""A linear filter that is held to the target's box and to its own past, after STRCF (Li et al., 2018).

Each frame it takes one forward-backward step on  ‖x ⋆ f - y‖² + μ‖f - f₀‖² + λ‖f outside the box‖²,
where f₀ is the last filter. Kept to the box, a filter can search a window much wider than the target.
"""

import numpy as np

from tracker.compute.fourier import (
    Fourier,
    Workspace,
    cross_spectrum,
    execute,
    keep_hermitian,
    load,
    read_response,
    recentre,
)
from tracker.compute.jit import f32, helper, kernel

_INERTIA = 0.3  # μ is this over the learning rate.
_DAMPING = 2.0  # No frequency moves more than 1/this of the way to fitting one frame.
_FIRST_STEPS = 6
_FIRST_PENALTY, _PENALTY_GROWTH = 1.0, 1.5


class ConstrainedFilter:
    """Holds the filter's packed spectra. Its methods are those of `RidgeFilter`."""

    def __init__(self, fourier: Fourier, label: np.ndarray, box: np.ndarray, regularization: float) -> None:
        self.fourier = fourier
        self.label = label.astype(f32)
        self.box = box
        self.kept = 1 / (1 + f32(regularization) * (1 - box))
        self.template = np.zeros_like(fourier.work.spectrum)

    @property
    def learned(self) -> list[np.ndarray]:
        return [self.template]

    def start(self, channels: np.ndarray, taper: np.ndarray) -> None:
        _solve(self.fourier.work, channels, taper, self.label, self.box, self.template)

    def respond(self, channels: np.ndarray, taper: np.ndarray, response: np.ndarray) -> None:
        _respond(self.fourier.work, channels, taper, self.template, response)

    def learn(self, down: float, right: float, rate: float) -> None:
        if rate:
            _step(self.fourier.work, down, right, self.label, self.kept, _INERTIA / rate, self.template)


@kernel
def _respond(
    work: Workspace, channels: np.ndarray, taper: np.ndarray, f_hat: np.ndarray, response: np.ndarray
) -> None:
    load(work, channels, taper)
    cross_spectrum(f_hat, work.spectrum, work.plane_spectrum)
    read_response(work, response)


@kernel
def _step(
    work: Workspace,
    down: float,
    right: float,
    y_hat: np.ndarray,
    kept: np.ndarray,
    mu: float,
    f_hat: np.ndarray,
) -> None:
    recentre(work, down, right)
    x_hat = work.spectrum
    _fit(work, x_hat, _power(work, x_hat), y_hat, _DAMPING, mu, f_hat, x_hat)
    _weigh_in_space(work, kept)
    _combine(f_hat, 0.0, work.spectrum, 1.0)


@kernel
def _solve(
    work: Workspace,
    channels: np.ndarray,
    taper: np.ndarray,
    y_hat: np.ndarray,
    box: np.ndarray,
    f_hat: np.ndarray,
) -> None:
    """The first filter has no past to lean on: fit it by ADMM, with g = f inside the box and 0 outside."""
    load(work, channels, taper)
    x_hat, g_hat = work.spectrum.copy(), work.spectrum
    power, dual = _power(work, x_hat), np.zeros_like(f_hat)
    f_hat.fill(0)
    penalty = _FIRST_PENALTY
    for step in range(_FIRST_STEPS):
        _fit(work, x_hat, power, y_hat, 1.0, penalty, f_hat, f_hat)  # f = argmin near g - u
        if step == _FIRST_STEPS - 1:
            break
        _combine(dual, 1.0, f_hat, 1.0)
        _combine(g_hat, 0.0, dual, 1.0)
        _weigh_in_space(work, box)  # g = box · (f + u)
        _combine(dual, 1 / _PENALTY_GROWTH, g_hat, -1 / _PENALTY_GROWTH)  # u += f - g, for the next penalty
        _combine(f_hat, 0.0, g_hat, 1.0)
        _combine(f_hat, 1.0, dual, -1.0)
        penalty *= _PENALTY_GROWTH


@helper
def _power(work: Workspace, x_hat: np.ndarray) -> np.ndarray:
    """Σ |x̂|² over the real channels."""
    total = work.plane_spectrum
    cross_spectrum(x_hat, x_hat, total)
    keep_hermitian(total, work.rows, work.columns)
    power = np.empty(total.size, f32)
    for i in range(total.size):
        power[i] = total[i].real
    return power


@helper
def _fit(
    work: Workspace,
    x_hat: np.ndarray,
    power: np.ndarray,
    y_hat: np.ndarray,
    damping: float,
    mu: float,
    start: np.ndarray,
    out: np.ndarray,
) -> None:
    """f̂ = p̂ + x̂ (ŷ - x̂ᴴp̂) / (‖x̂‖² + μT), by Sherman-Morrison: at each frequency, x̂x̂ᴴ has rank one."""
    error = work.plane_spectrum
    cross_spectrum(x_hat, start, error)
    keep_hermitian(error, work.rows, work.columns)
    for i in range(error.size):
        error[i] = (y_hat[i] - error[i]) * (f32(1) / (f32(damping) * power[i] + f32(mu * error.size)))
    line = work.plane  # `out` may be either input, which would keep a single loop from vectorising.
    for pair in range(len(out)):
        for i in range(error.size):
            line[i] = start[pair, i] + x_hat[pair, i] * error[i]
        for i in range(error.size):
            out[pair, i] = line[i]


@helper
def _weigh_in_space(work: Workspace, weights: np.ndarray) -> None:
    execute(work.inverse)
    space, scale = work.space, f32(1 / weights.size)
    for pair in range(len(space)):
        for i in range(weights.size):
            weight = weights[i] * scale
            space[pair, i] = complex(space[pair, i].real * weight, space[pair, i].imag * weight)
    execute(work.forward)


@helper
def _combine(a: np.ndarray, keep: float, b: np.ndarray, add: float) -> None:
    """a = keep·a + add·b."""
    first, second = a.reshape(-1).view(f32), b.reshape(-1).view(f32)
    for i in range(first.size):
        first[i] = f32(keep) * first[i] + f32(add) * second[i]
