"""What a tracker is made of, and the options by which a user may change that."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from numbers import Real
from typing import Any

import numpy as np

from tracker.compute.fourier import BACKENDS
from tracker.errors import InputError
from tracker.features.extractors import FeatureFunction
from tracker.filters.kernels import KERNEL_NAMES
from tracker.filters.ridge import KernelFunction


@dataclass(frozen=True, slots=True, kw_only=True)
class Config:
    """The fields down to `backend` are the public options; docs/api.md says what each does."""

    features: str | FeatureFunction
    kernel: str | KernelFunction
    padding: float
    learning_rate: float
    regularization: float
    scale: bool = False
    histogram: bool = False
    lost_below: float = 0.5
    recover: bool = True
    paper: bool = False
    backend: str = "pyfftw"

    patch_side: int  # In pixels. Chosen so that the grid of cells FFTs well without a measured plan.
    label_sigma: float  # As a share of the target's size.
    kernel_sigma: float = 0.5
    degree: int = 9
    grey_about_mean: bool = True
    constrained: bool = False
    squareness: float = 0.0  # From 0, a window shaped like the box, to 1, a square one.
    momentum: float = 0.0  # The share of the recent velocity by which the window leads.
    nearness: float = 0.0  # A match one target size away is scaled by exp(-nearness).
    sweep: int = 2  # Windows searched in each lost frame, besides the one at the last position.

    @property
    def sees_colour(self) -> bool:
        """Whether the patch is sampled in colour, where the video has any."""
        return self.features != "grey" and (self.features != "hog" or self.histogram)

    def with_options(self, options: dict[str, Any]) -> "Config":
        """A copy with a user's options, each checked."""
        for name, value in options.items():
            if name not in _RULES:
                raise InputError(f"there is no option {name!r}: choose from {', '.join(_RULES)}")
            allowed, wanted = _RULES[name]
            if not allowed(value):
                raise InputError(f"{name} must be {wanted}, not {value!r}")
        numbers: dict[str, Any] = {name: float(options[name]) for name in _NUMBERS if name in options}
        config = replace(self, **options | numbers)
        if config.constrained and config.kernel != "linear":
            raise InputError(
                "kernel must be 'linear' for the accurate preset, whose filter is held to the box"
            )
        return config


Rule = tuple[Callable[[Any], bool], str]


def _one_of(names: tuple[str, ...], *, function: bool = False) -> Rule:
    wanted = f"one of {', '.join(map(repr, names))}" + (", or a function" if function else "")
    return lambda value: value in names if isinstance(value, str) else function and callable(value), wanted


def _between(low: float, high: float) -> Rule:
    def allowed(value: Any) -> bool:
        return isinstance(value, Real) and not isinstance(value, bool) and low <= float(value) <= high

    return allowed, f"a number from {low:g} to {high:g}"


_SWITCH: Rule = (lambda value: isinstance(value, bool | np.bool_), "True or False")
_NUMBERS = {
    "padding": _between(0, 10),
    "learning_rate": _between(0, 1),
    "regularization": _between(1e-8, 1e4),
    "lost_below": _between(0, 1),
}
_RULES: dict[str, Rule] = {
    "features": _one_of(("grey", "hog", "hog-colour"), function=True),
    "kernel": _one_of(KERNEL_NAMES, function=True),
    **_NUMBERS,
    **dict.fromkeys(("scale", "histogram", "recover", "paper"), _SWITCH),
    "backend": _one_of(BACKENDS),
}
