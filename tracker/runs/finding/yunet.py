"""YuNet, Wu, Peng and Yu's face detector, for one look at one picture."""

import numpy as np

from tracker.base.opencv import cv2
from tracker.engine.network.runtime import load
from tracker.engine.network.weights import find_weights

_STRIDES = 8, 16, 32  # Pixels from one cell to the next, in each of its three grids.
_OUTPUTS = [f"{part}_{stride}" for stride in _STRIDES for part in ("cls", "obj", "bbox")]


class YuNet:
    """It knows upright faces of about 10 to 250 pixels, and runs on as many threads as OpenCV may."""

    def __init__(self) -> None:
        (file,) = find_weights("yunet")
        self._session = load(file, max(cv2.getNumThreads(), 1))

    def __call__(self, picture: np.ndarray, least_score: float) -> np.ndarray:
        """Rows of (x, y, w, h, score) for an 8-bit BGR picture. Several may be of one face."""
        height, width = picture.shape[:2]
        padded = cv2.copyMakeBorder(
            picture, 0, -height % _STRIDES[-1], 0, -width % _STRIDES[-1], cv2.BORDER_CONSTANT
        )
        outputs = iter(self._session.run(_OUTPUTS, {"input": cv2.dnn.blobFromImage(padded)}))
        found = []
        for stride, is_face, is_object, offsets in zip(_STRIDES, outputs, outputs, outputs, strict=True):
            scores = np.sqrt(is_face * is_object).ravel()
            cells = np.flatnonzero(scores >= least_score)
            rows, columns = np.divmod(cells, padded.shape[1] // stride)
            centres = stride * (np.column_stack([columns, rows]) + offsets[0, cells, :2])
            sides = stride * np.exp(offsets[0, cells, 2:])
            found.append(np.column_stack([centres - sides / 2, sides, scores[cells]]))
        return np.vstack(found)
