"""dlib's `correlation_tracker`, with the `fast` preset behind it. It works without dlib."""

from typing import Any

import numpy as np

from tracker.adapters._conventions import from_rgb
from tracker.base.box import Box
from tracker.base.errors import InputError, StateError
from tracker.engine.presets import create

try:  # dlib's own rectangles where there are any, because its other functions take nothing else
    from dlib import drectangle, rectangle
except ImportError:
    from tracker.adapters._conventions import drectangle, rectangle

__all__ = ["correlation_tracker", "drectangle", "rectangle"]

# dlib reports a peak-to-sidelobe ratio, and its users call a target lost below about 7. Confidence is
# laid onto these two ranges, so that such a test keeps its meaning.
_LOST_SCORES = (0.0, 5.0)
_FOUND_SCORES = (7.0, 27.0)


class correlation_tracker:
    """Follows one target through RGB or grey images. `options` are those of the `fast` preset."""

    def __init__(self, **options: Any) -> None:
        self._tracker = create("fast", **options)
        self._box: Box | None = None

    def start_track(self, image: np.ndarray, bounding_box: drectangle) -> None:
        """Start, or start again, on a `rectangle` or `drectangle`."""
        box = _to_box(bounding_box)
        self._tracker.init(from_rgb(image), box)
        self._box = box

    def update(self, image: np.ndarray, guess: drectangle | None = None) -> float:
        """Find the target, around `guess` if given. The score is 7 or more exactly when it is found."""
        self._started()
        hint = None if guess is None else _to_box(guess).center
        result = self._tracker.update(from_rgb(image), hint=hint)
        self._box = result.box
        low, high = _FOUND_SCORES if result.found else _LOST_SCORES
        return low + (high - low) * result.confidence

    def get_position(self) -> drectangle:
        """Where the target is, or was last seen."""
        x, y, w, h = self._started()
        return drectangle(x, y, x + max(w - 1, 0), y + max(h - 1, 0))

    def _started(self) -> Box:
        if self._box is None:
            raise StateError("the tracker has no target yet: call start_track first")
        return self._box


def _to_box(rect: drectangle) -> Box:
    try:
        left, top, right, bottom = rect.left(), rect.top(), rect.right(), rect.bottom()
    except (AttributeError, TypeError):
        raise InputError(f"expected a rectangle(left, top, right, bottom), not {rect!r}") from None
    if right < left or bottom < top:
        raise InputError(f"the rectangle (left, top, right, bottom) = {left, top, right, bottom} is empty")
    return Box.from_xyxy(left, top, right + 1, bottom + 1)
