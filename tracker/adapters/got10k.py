"""A tracker for the got10k toolkit's experiments. Needs the `got10k` extra."""

import re
from typing import TYPE_CHECKING, Any

import numpy as np

from tracker.adapters._conventions import from_rgb
from tracker.base.box import BoxLike
from tracker.base.dependencies import require
from tracker.engine.presets import create
from tracker.engine.spec import DEFAULT_PRESET

if TYPE_CHECKING:
    from got10k.trackers import Tracker as _Base
    from PIL.Image import Image
else:
    _Base = require("got10k.trackers", extra="got10k", purpose="the got10k adapter").Tracker

__all__ = ["Got10kTracker"]


class Got10kTracker(_Base):
    """A `got10k.trackers.Tracker`.

    Args:
        tracker: A preset, as `tracker.create` takes it, and so are `options`.
        name: The folder that got10k keeps the results in. It skips a sequence that has a result there, so
            the default spells out the preset and the options.
    """

    def __init__(self, tracker: str = DEFAULT_PRESET, *, name: str | None = None, **options: Any) -> None:
        self._tracker = create(tracker, **options)
        settings = [f"{key}={getattr(value, '__name__', value)}" for key, value in sorted(options.items())]
        name = name or re.sub(r"[^\w.=]+", "-", " ".join([tracker, *settings]))
        super().__init__(name=name, is_deterministic=True)

    def init(self, image: "Image", box: BoxLike) -> None:
        """Start on the box (x, y, w, h) of a PIL image."""
        self._tracker.init(_to_frame(image), box)

    def update(self, image: "Image") -> np.ndarray:
        """The target's box. While it is lost that is its last good box, which toolkits score alike."""
        return np.array(self._tracker.update(_to_frame(image)).box)


def _to_frame(image: "Image") -> np.ndarray:
    return from_rgb(np.asarray(image if image.mode == "RGB" else image.convert("RGB")))
