"""The named trackers."""

from dataclasses import replace
from typing import Any

from tracker.base.errors import InputError
from tracker.engine.config import Config
from tracker.engine.core import Tracker
from tracker.engine.network.nanotrack import load_network
from tracker.engine.spec import DEFAULT_PRESET, parse_spec
from tracker.engine.tuning import Tuning
from tracker.engine.warmup import warm_up

# Henriques et al., 2012.
_CSK = Config(
    features="grey",
    kernel="gaussian",
    padding=1.0,
    # Raw pixels correlate with a background more readily than gradients do, so a fair match is a closer one.
    tuning=Tuning(learning_rate=0.075, fair_match=0.85),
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
    tuning=Tuning(likeness_power=0.0),
    regularization=1e-4,
    patch_side=64,
    label_sigma=0.1,
)
_KCF_ON_GREY: dict[str, Any] = {"kernel_sigma": 0.2, "degree": 7}

_ACCURATE = replace(
    _KCF,
    features="hog-colour",
    kernel="linear",
    padding=1.8,
    patch_side=128,
    regularization=0.02,
    scale=True,
    histogram=True,
    constrained=True,
    background=True,
    lead=True,
    anchored=True,
    tuning=Tuning(learning_rate=0.045, sure=0.8),
)
# With fewer cells, a tighter window keeps enough of them on the target.
_FAST = replace(_ACCURATE, patch_side=80, padding=1.6, tuning=Tuning(learning_rate=0.045, steady_shape=0.15))
PRESETS = {
    "csk": _CSK,
    "dcf": replace(_KCF, kernel="linear"),
    "kcf": _KCF,
    "fast": _FAST,
    "accurate": _ACCURATE,
    "neural": _ACCURATE,
}
_WITH_PAPER = ("csk", "dcf", "kcf")


def create(name: str = DEFAULT_PRESET, **options: Any) -> Tracker:
    """Make a tracker.

    Args:
        name: "csk", "dcf", "kcf", "fast", "accurate" or "neural", perhaps with options: "kcf:kernel=linear".
        options: Changes to the preset, such as `kernel`, `features`, `padding`, `learning_rate`,
            `regularization`, `scale`, `lost_below`, `recover`, `paper` and, for "neural", `weights`.

    Raises:
        TrackerError: The name or an option is unknown, or a value is out of range.
    """
    return Tracker(configure(name, options))


class CSKTracker(Tracker):
    """CSK (Henriques et al., 2012): a Gaussian kernel on grey pixels. Takes the options of `create`."""

    def __init__(self, **options: Any) -> None:
        super().__init__(configure("csk", options))


class KCFTracker(Tracker):
    """KCF (Henriques et al., 2015): a Gaussian kernel on fHOG. Takes the options of `create`."""

    def __init__(self, **options: Any) -> None:
        super().__init__(configure("kcf", options))


def configure(spec: str, options: dict[str, Any]) -> Config:
    """Check a preset's name and options, and make its kernels ready."""
    if not isinstance(spec, str):
        raise InputError(f"a tracker's name must be text, such as 'fast', not {spec!r}")
    name, written = parse_spec(spec)
    if name not in PRESETS:
        raise InputError(f"there is no tracker {name!r}: choose from {', '.join(PRESETS)}")
    preset, options = PRESETS[name], written | options
    weights = options.pop("weights", None) if name == "neural" else None
    asked = preset.with_options(options)
    if asked.paper:
        if name not in _WITH_PAPER:
            raise InputError(f"paper=True is for {', '.join(_WITH_PAPER)}: {name} follows no single paper")
        preset = preset.with_options({"lost_below": 0, "recover": False})
    if asked.features == "grey" and preset.features != "grey" and not preset.constrained:
        preset = replace(preset, **_KCF_ON_GREY).with_options({"learning_rate": _CSK.tuning.learning_rate})
    warm_up(replace(PRESETS[DEFAULT_PRESET], backend=asked.backend))
    return replace(preset.with_options(options), network=load_network(weights) if name == "neural" else None)
