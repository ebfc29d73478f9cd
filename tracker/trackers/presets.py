"""The named trackers."""

from dataclasses import replace
from typing import Any

from tracker.errors import InputError
from tracker.trackers.config import Config
from tracker.trackers.core import Tracker
from tracker.trackers.spec import DEFAULT_PRESET, parse_spec

# Henriques et al., 2012.
_CSK = Config(
    features="grey",
    kernel="gaussian",
    padding=1.0,
    learning_rate=0.075,
    regularization=1e-2,
    patch_side=32,
    label_sigma=1 / 16,
    kernel_sigma=0.2,
    degree=7,
    grey_about_mean=False,
)
# Henriques et al., 2015, which has one set of values for fHOG and another for grey pixels.
_KCF = Config(
    features="hog",
    kernel="gaussian",
    padding=1.5,
    learning_rate=0.02,
    regularization=1e-4,
    patch_side=80,
    label_sigma=0.1,
)
_KCF_ON_GREY: dict[str, Any] = {"learning_rate": 0.075, "kernel_sigma": 0.2, "degree": 7, "patch_side": 64}

PRESETS = {
    "csk": _CSK,
    "dcf": replace(_KCF, kernel="linear"),
    "kcf": _KCF,
    "fast": replace(
        _KCF,
        features="hog-colour",
        padding=2.0,
        regularization=1e-2,
        scale=True,
        squareness=0.5,
        momentum=0.6,
    ),
    "accurate": Config(
        features="hog-colour",
        kernel="linear",
        padding=3.0,
        learning_rate=0.03,
        regularization=0.07,
        scale=True,
        histogram=True,
        patch_side=128,
        label_sigma=0.085,
        constrained=True,
        squareness=0.9,
        momentum=0.6,
        nearness=0.1,
        sweep=4,
    ),
}
_WITH_PAPER = ("csk", "dcf", "kcf")


def create(name: str = DEFAULT_PRESET, **options: Any) -> Tracker:
    """Make a tracker.

    Args:
        name: "csk", "dcf", "kcf", "fast" or "accurate". It may carry options, as in "kcf:kernel=linear".
        options: Changes to the preset, such as `kernel`, `features`, `padding`, `learning_rate`,
            `regularization`, `scale`, `lost_below`, `recover` and `paper`.

    Raises:
        TrackerError: The name or an option is unknown, or a value is out of range.
    """
    if not isinstance(name, str):
        raise InputError(f"a tracker's name must be text, such as 'fast', not {name!r}")
    name, written = parse_spec(name)
    return Tracker(_configure(name, written | options))


class CSKTracker(Tracker):
    """CSK (Henriques et al., 2012): a Gaussian kernel on grey pixels. Takes the options of `create`."""

    def __init__(self, **options: Any) -> None:
        super().__init__(_configure("csk", options))


class KCFTracker(Tracker):
    """KCF (Henriques et al., 2015): a Gaussian kernel on fHOG. Takes the options of `create`."""

    def __init__(self, **options: Any) -> None:
        super().__init__(_configure("kcf", options))


def _configure(name: str, options: dict[str, Any]) -> Config:
    if name not in PRESETS:
        raise InputError(f"there is no tracker {name!r}: choose from {', '.join(PRESETS)}")
    preset = PRESETS[name]
    asked = preset.with_options(options)
    if asked.paper:
        if name not in _WITH_PAPER:
            raise InputError(f"paper=True is for {', '.join(_WITH_PAPER)}: {name} follows no single paper")
        preset = replace(preset, lost_below=0.0, recover=False)
    if asked.features == "grey" and preset.features != "grey" and not preset.constrained:
        preset = replace(preset, **_KCF_ON_GREY)
    return preset.with_options(options)
