"""The public `draw`: results on a frame, as the annotated video shows them."""

import math
from collections.abc import Iterable, Mapping
from numbers import Integral
from typing import Any

import numpy as np

from tracker.base.box import as_box
from tracker.base.errors import InputError
from tracker.maths.features.frame import as_pixels
from tracker.results.answers import TargetResult, TrackedFrame
from tracker.results.drawing.overlay import Overlay


def draw(frame: np.ndarray, results: Any, labels: Mapping[int, str] | None = None) -> np.ndarray:
    """A new 8-bit BGR picture of `frame`, with each target's box, id and, if it has one, confidence.

    Args:
        frame: Any frame that a tracker takes. It is not changed.
        results: A `Result`, a `Step` or a box (x, y, w, h); a list of them; or a dict of them by id.
        labels: A name for each id. Outside a dict, ids count from 1.
    """
    if not isinstance(results, Mapping):
        listed = list(results) if isinstance(results, Iterable) else [results]
        is_box = bool(listed) and all(map(np.isscalar, listed))
        results = dict(enumerate([listed] if is_box else listed, 1))
    if not all(isinstance(id, Integral) for id in results) or not isinstance(labels or {}, Mapping):
        raise InputError("results and labels must be keyed by whole numbers, as in labels={1: 'car'}")
    targets = tuple(
        TargetResult(
            as_box(getattr(result, "box", result)),
            getattr(result, "confidence", math.nan),
            getattr(result, "found", True),
            id=int(id),
            label=str((labels or {}).get(id, "")),
        )
        for id, result in results.items()
    )
    return Overlay().draw(TrackedFrame(0, 0.0, as_pixels(frame), targets))
