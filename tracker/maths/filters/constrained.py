"""A linear filter that is held to the target's box and to its own past, after STRCF (Li et al., 2018).

Each frame it takes one forward-backward step on  ‖x ⋆ f - y‖² + μ‖f - f₀‖² + λ‖f outside the box‖²,
where f₀ is the last filter. Kept to the box, a filter can search a window much wider than the target.
"""

from typing import NamedTuple

import numpy as np

from tracker.maths.compute.fourier import Workspace, cross_spectrum, keep_hermitian, mix, read_response
from tracker.maths.compute.jit import f32, kernel
from tracker.maths.compute.native import execute

_INERTIA = 0.3  # μ is this over the learning rate.
_DAMPING = 2.0  # No frequency moves more than 1/this of the way to fitting one frame.
_FIRST_STEPS = 6
_PENALTY_GROWTH = 1.5


class Constraint(NamedTuple):
    """The label's spectrum ŷ, the share of each cell that is in the box, and how much of it a step keeps."""

    y_hat: np.ndarray
    box: np.ndarray
    kept: np.ndarray


def make_constraint(y_hat: np.ndarray, box: np.ndarray, regularization: float) -> Constraint:
    """For a filter whose weight outside `box` costs `regularization`."""
    return Constraint(y_hat, box, 1 / (1 + f32(regularization) * (1 - box)))


@kernel
def respond_constrained(work: Workspace, f_hat: np.ndarray, z_hat: np.ndarray, response: np.ndarray) -> None:
    """Score all shifts of a sample into `response`."""
    cross_spectrum(f_hat, z_hat, work.plane_spectrum)
    read_response(work, response)


@kernel
def train_constrained(work: Workspace, constraint: Constraint, rate: float, f_hat: np.ndarray) -> None:
    """Take one step towards the sample in `work.spectrum`, whose target is in the middle."""
    x_hat = work.spectrum
    _fit(work, x_hat, constraint.y_hat, _DAMPING, _INERTIA / rate, f_hat, x_hat)
    _weigh_in_space(work, constraint.kept)
    mix(f_hat, 0.0, work.spectrum, 1.0)


@kernel
def solve_constrained(work: Workspace, constraint: Constraint, x_hat: np.ndarray, f_hat: np.ndarray) -> None:
    """The first filter has no past to lean on: fit it by ADMM, with g = f inside the box and 0 outside."""
    g_hat, dual = work.spectrum, np.empty_like(f_hat)
    mix(f_hat, 0.0, x_hat, 0.0)
    dual.fill(0)
    penalty = 1.0
    for step in range(_FIRST_STEPS):
        _fit(work, x_hat, constraint.y_hat, 1.0, penalty, f_hat, f_hat)  # f = argmin near g - u
        if step == _FIRST_STEPS - 1:
            break
        mix(dual, 1.0, f_hat, 1.0)
        mix(g_hat, 0.0, dual, 1.0)
        _weigh_in_space(work, constraint.box)  # g = box · (f + u)
        mix(dual, 1 / _PENALTY_GROWTH, g_hat, -1 / _PENALTY_GROWTH)  # u += f - g, for the next penalty
        mix(f_hat, 0.0, g_hat, 1.0)
        mix(f_hat, 1.0, dual, -1.0)
        penalty *= _PENALTY_GROWTH


@kernel
def _fit(
    work: Workspace,
    x_hat: np.ndarray,
    y_hat: np.ndarray,
    damping: float,
    mu: float,
    start: np.ndarray,
    out: np.ndarray,
) -> None:
    """f̂ = p̂ + x̂ (ŷ - x̂ᴴp̂) / (‖x̂‖² + μT), by Sherman-Morrison: at each frequency, x̂x̂ᴴ has rank one."""
    error, power = work.plane_spectrum, work.plane
    cross_spectrum(x_hat, x_hat, power)
    keep_hermitian(power, work.rows, work.columns)
    cross_spectrum(x_hat, start, error)
    keep_hermitian(error, work.rows, work.columns)
    for i in range(error.size):
        gain = f32(1) / (f32(damping) * power[i].real + f32(mu * error.size))
        error[i] = complex((y_hat[i] - error[i].real) * gain, -error[i].imag * gain)
    line = work.plane  # `out` may be either input, which would keep a single loop from vectorising.
    for pair in range(len(out)):
        for i in range(error.size):
            line[i] = start[pair, i] + x_hat[pair, i] * error[i]
        for i in range(error.size):
            out[pair, i] = line[i]


@kernel
def _weigh_in_space(work: Workspace, weights: np.ndarray) -> None:
    execute(work.inverse)
    space, scale = work.space, f32(1 / weights.size)
    for pair in range(len(space)):
        for i in range(weights.size):
            weight = weights[i] * scale
            space[pair, i] = complex(space[pair, i].real * weight, space[pair, i].imag * weight)
    execute(work.forward)
