"""Each kind of feature behind one interface: fill `patch`, call `extract`, read `channels`."""

from collections.abc import Callable

import numpy as np

from tracker.compute.jit import f32
from tracker.errors import InputError
from tracker.features import colour, hog
from tracker.features.window import cosine_window

FeatureFunction = Callable[[np.ndarray], np.ndarray]

MIN_CELLS = 4  # A side. The cosine window is zero on the outermost cells.


class Extractor:
    """Turns `patch` (planes, height, width) into `channels` (count, rows × columns)."""

    def __init__(self, patch: np.ndarray, count: int, rows: int, columns: int) -> None:
        self.patch = patch
        self.rows, self.columns = rows, columns
        self.channels = np.zeros((count, rows * columns), f32)
        self.taper = cosine_window(rows, columns)

    def extract(self) -> None:
        raise NotImplementedError


class Pixels(Extractor):
    """Grey levels about mid-grey, as in CSK, or about the patch's mean, as in KCF."""

    def __init__(self, patch: np.ndarray, *, about_mean: bool) -> None:
        super().__init__(patch, 1, *patch.shape[1:])
        self.about_mean = about_mean

    def extract(self) -> None:
        level = self.patch.mean() if self.about_mean else 0.5
        np.subtract(self.patch.reshape(1, -1), level, out=self.channels)


class Gradients(Extractor):
    """fHOG, followed by the colour channels if asked."""

    def __init__(self, patch: np.ndarray, *, with_colour: bool) -> None:
        count = hog.CHANNELS + with_colour * colour.CHANNELS
        super().__init__(patch, count, patch.shape[1] // hog.CELL, patch.shape[2] // hog.CELL)

    def extract(self) -> None:
        hog.fhog(self.patch, self.channels)
        if len(self.channels) > hog.CHANNELS:
            colour.colour_channels(self.patch, self.taper, self.channels[hog.CHANNELS :])


class Custom(Extractor):
    """A user's function. Its first result, from the patch as it is now, fixes the shape of the rest."""

    def __init__(self, patch: np.ndarray, function: FeatureFunction) -> None:
        self.patch, self.function = patch, function
        rows, columns, count = self._call().shape
        super().__init__(patch, count, rows, columns)

    def extract(self) -> None:
        features, shape = self._call(), (self.rows, self.columns, len(self.channels))
        if features.shape != shape:
            raise InputError(
                f"the features function returned the shape {shape} at first, then {features.shape}"
            )
        self.channels[:] = features.reshape(-1, shape[2]).T

    def _call(self) -> np.ndarray:
        features = np.asarray(self.function(as_image(self.patch)))
        if features.ndim not in (2, 3) or min(features.shape[:2]) < MIN_CELLS or not features.size:
            raise InputError(
                "the features function must return an array of (rows, columns) or (rows, columns, channels), "
                f"at least {MIN_CELLS} cells a side, but returned the shape {features.shape}"
            )
        if features.dtype.kind not in "uifb" or not (np.abs(features) < 1e6).all():
            raise InputError("the features function must return finite real numbers, best of a size near 1")
        return np.atleast_3d(features)


def as_image(patch: np.ndarray) -> np.ndarray:
    """A copy of a patch's planes in OpenCV's layout."""
    return (patch[0] if len(patch) == 1 else patch.transpose(1, 2, 0)).copy()
