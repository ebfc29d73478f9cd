"""What a tracker is made of, and the options by which a user may change that."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from numbers import Integral, Real
from typing import Any

import numpy as np

from tracker.base.errors import InputError
from tracker.engine.network.nanotrack import Network
from tracker.engine.tuning import Tuning
from tracker.maths.compute.fourier import BACKENDS
from tracker.maths.features import channels
from tracker.maths.features.channels import FEATURE_NAMES, FeatureFunction
from tracker.maths.features.hog import CELL
from tracker.maths.filters.ridge import KERNEL_NAMES, KernelFunction


@dataclass(frozen=True, slots=True, kw_only=True)
class Config:
    """The fields down to `cell` are the public options of docs/api.md, as are two of `tuning`."""

    features: str | FeatureFunction
    kernel: str | KernelFunction
    padding: float
    regularization: float
    scale: bool = False
    aspect: bool = True
    rotation: bool = False
    histogram: bool = False
    recover: bool = True
    paper: bool = False
    backend: str = "pyfftw"
    label_sigma: float  # As a share of the target's size.
    kernel_sigma: float = 0.5
    degree: int = 9  # Of the polynomial kernel.
    cell: int = 0  # Pixels a side. 0 leaves it to the features.

    tuning: Tuning
    patch_side: int  # In pixels. Chosen so that the grid of cells FFTs well without a measured plan.
    grey_about_mean: bool = True
    constrained: bool = False  # Hold the filter to the box, if its kernel is linear.
    background: bool = False  # If only a part of the first box moves, follow that and weigh down the rest.
    lead: bool = False  # Search at the forecast place, and not at the last one.
    anchored: bool = False  # Steer back to the picture in the given box, whenever it shows again.
    network: Network | None = None

    @property
    def feature_kind(self) -> int:
        """Which of our own features are meant."""
        grey = channels.ABOUT_MEAN if self.grey_about_mean else channels.ABOUT_GREY
        return {"hog": channels.HOG, "hog-colour": channels.HOG_COLOUR}.get(str(self.features), grey)

    @property
    def own_cell(self) -> int:
        """The pixels of the patch that make a side of a cell."""
        return 1 if self.features == "grey" else CELL

    @property
    def calls_back(self) -> bool:
        """Whether kernels run a user's function."""
        return callable(self.features) or callable(self.kernel)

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
        # A kernel is compiled for the types that it is given, so 1 must become 1.0.
        values: dict[str, Any] = {
            name: float(value) if name in _NUMBERS else bool(value) if name in _SWITCHES else value
            for name, value in options.items()
        }
        tuned = {name: values.pop(name) for name in options if name in Tuning._fields}
        return replace(self, tuning=self.tuning._replace(**tuned), **values)


Rule = tuple[Callable[[Any], bool], str]


def _one_of(names: tuple[str, ...], *, function: bool = False) -> Rule:
    wanted = f"one of {', '.join(map(repr, names))}" + (", or a function" if function else "")
    return lambda value: value in names if isinstance(value, str) else function and callable(value), wanted


def _between(low: float, high: float) -> Rule:
    def allowed(value: Any) -> bool:
        return isinstance(value, Real) and not isinstance(value, bool) and low <= float(value) <= high

    return allowed, f"a number from {low:g} to {high:g}"


def _whole_between(low: int, high: int) -> Rule:
    in_range, _ = _between(low, high)
    return (
        lambda value: isinstance(value, Integral) and in_range(value),
        f"a whole number from {low} to {high}",
    )


_SWITCH: Rule = (lambda value: isinstance(value, bool | np.bool_), "True or False")
_SWITCHES = ("scale", "aspect", "rotation", "histogram", "recover", "paper")
_NUMBERS = {
    "padding": _between(0, 10),
    "learning_rate": _between(0, 1),
    "regularization": _between(1e-8, 1e4),
    "lost_below": _between(0, 1),
    "kernel_sigma": _between(0.01, 100),
    "label_sigma": _between(0.01, 1),
}
_RULES: dict[str, Rule] = {
    "features": _one_of(FEATURE_NAMES, function=True),
    "kernel": _one_of(KERNEL_NAMES, function=True),
    **_NUMBERS,
    **dict.fromkeys(_SWITCHES, _SWITCH),
    "cell": _whole_between(1, 16),
    "degree": _whole_between(1, 15),
    "backend": _one_of(BACKENDS),
}
