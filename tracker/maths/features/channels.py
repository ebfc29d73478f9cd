"""Each kind of feature behind one call (fill `patch`, call `extract`, read `channels`), and their windows."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from tracker.base.errors import InputError
from tracker.maths.compute.jit import f32, kernel
from tracker.maths.compute.native import NO_ROUTINE, Routine, execute
from tracker.maths.features.colour import COLOUR_CHANNELS, colour_channels
from tracker.maths.features.hog import CELL, HOG_CHANNELS, fhog
from tracker.maths.features.orientation import ORIENTATION_CHANNELS, orientation_channels

FeatureFunction = Callable[[np.ndarray], np.ndarray]

FEATURE_NAMES = ("grey", "hog", "hog-colour")
MIN_CELLS = 4  # A side. The cosine window is zero on the outermost cells.
_FADE_CELLS = 2.5
# CSK takes grey levels about mid-grey, and KCF about the patch's mean.
ABOUT_GREY, ABOUT_MEAN, HOG, HOG_COLOUR, CUSTOM = range(5)


class Features(NamedTuple):
    """Turns `patch` (planes, height, width) into `channels` (count, rows × columns).

    Attributes:
        taper: The cosine window.
        routine: Runs a user's function.
    """

    kind: int
    rows: int
    columns: int
    patch: np.ndarray
    channels: np.ndarray
    taper: np.ndarray
    routine: Routine


def built_in(kind: int, patch: np.ndarray) -> Features:
    """The buffers for one of our own kinds of feature."""
    count, cell = {HOG: (HOG_CHANNELS, CELL), HOG_COLOUR: (ORIENTATION_CHANNELS + COLOUR_CHANNELS, CELL)}.get(
        kind, (1, 1)
    )
    return _features(kind, patch, count, patch.shape[1] // cell, patch.shape[2] // cell)


def custom(
    function: FeatureFunction,
    patch: np.ndarray,
    shape: tuple[int, ...],
    as_routine: Callable[[Callable[[], None]], Routine],
) -> Features:
    """The buffers for a user's function, whose results must all have that `shape`."""
    rows, columns, count = shape
    features = _features(CUSTOM, patch, count, rows, columns)

    def fill() -> None:
        result = call_checked(function, patch)
        if result.shape != shape:
            raise InputError(
                f"the features function returned the shape {shape} at first, then {result.shape}"
            )
        features.channels[:] = result.reshape(-1, count).T

    return features._replace(routine=as_routine(fill))


def call_checked(function: FeatureFunction, patch: np.ndarray) -> np.ndarray:
    """A user's features of a patch, as (rows, columns, channels)."""
    result = np.asarray(function(as_image(patch)))
    if result.ndim not in (2, 3) or min(result.shape[:2]) < MIN_CELLS or not result.size:
        raise InputError(
            "the features function must return an array of (rows, columns) or (rows, columns, channels), at "
            f"least {MIN_CELLS} cells a side, but returned the shape {result.shape}"
        )
    if result.dtype.kind not in "uifb" or not (np.abs(result) < 1e6).all():
        raise InputError("the features function must return finite real numbers, best of a size near 1")
    return np.atleast_3d(result)


def as_image(patch: np.ndarray) -> np.ndarray:
    """A copy of a patch's planes in OpenCV's layout."""
    return (patch[0] if len(patch) == 1 else patch.transpose(1, 2, 0)).copy()


def _features(kind: int, patch: np.ndarray, count: int, rows: int, columns: int) -> Features:
    channels = np.zeros((count, rows * columns), f32)
    return Features(kind, rows, columns, patch, channels, cosine_window(rows, columns), NO_ROUTINE)


def cosine_window(rows: int, columns: int) -> np.ndarray:
    """The Hann window, which hides the seam where a cyclic shift wraps."""
    return np.outer(np.hanning(rows), np.hanning(columns)).ravel().astype(f32)


def flat_window(rows: int, columns: int) -> np.ndarray:
    """Fades only the rim, for searches in which the target may be anywhere in the patch."""
    down, across = (np.minimum((size / 2 - _from_middle(size)) / _FADE_CELLS, 1) for size in (rows, columns))
    return np.outer(down, across).ravel().astype(f32)


def box_window(rows: int, columns: int, height: float, width: float) -> np.ndarray:
    """The share of each cell that a centred box of that many cells covers."""
    down, across = (
        np.minimum(np.maximum(extent / 2 + 0.5 - _from_middle(size), 0), 1)
        for size, extent in ((rows, height), (columns, width))
    )
    return np.outer(down, across).ravel().astype(f32)


def _from_middle(size: int) -> np.ndarray:
    return np.abs(np.arange(size) - (size - 1) / 2)


@kernel
def extract(features: Features) -> None:
    """Fill `features.channels` from `features.patch`."""
    kind, patch, channels = features.kind, features.patch, features.channels
    if kind == HOG:
        fhog(patch, channels)
    elif kind == HOG_COLOUR:
        orientation_channels(patch, channels)
        colour_channels(patch, features.taper, channels[ORIENTATION_CHANNELS:])
    elif kind == CUSTOM:
        execute(features.routine)
    else:
        pixels, total = patch.reshape(-1), 0.0
        for i in range(pixels.size):
            total += pixels[i]
        level = f32(total / pixels.size if kind == ABOUT_MEAN else 0.5)
        for i in range(pixels.size):
            channels[0, i] = pixels[i] - level
