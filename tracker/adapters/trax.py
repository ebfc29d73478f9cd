"""A TraX server, for the VOT toolkit: `python -m tracker.adapters.trax [TRACKER]`. Needs the `trax` extra."""

import sys
from typing import Any

import numpy as np

from tracker.adapters._conventions import from_rgb
from tracker.base.box import as_box
from tracker.base.dependencies import require
from tracker.base.errors import SourceError, TrackerError
from tracker.engine.multi.group import MultiTracker
from tracker.engine.result import Result
from tracker.engine.spec import DEFAULT_PRESET
from tracker.media.images import read_image

__all__ = ["serve"]


def serve(tracker: str = DEFAULT_PRESET, **options: Any) -> None:
    """Answer a TraX client until it quits, with a rectangle and a `confidence` for each object.

    `tracker` and `options` are as `tracker.create` takes them. The client is told of an error before it is
    raised.
    """
    trax = require("trax", extra="trax", purpose="the TraX server")
    targets = MultiTracker(tracker, **options)
    try:
        server = trax.Server(
            [trax.Region.RECTANGLE],
            [trax.Image.PATH, trax.Image.MEMORY],
            tracker_name=tracker,
            tracker_family="kcf-tracker",
            multiobject=True,
        )
        while (request := server.wait()).type != trax.TraxStatus.QUIT:
            if request.type == trax.TraxStatus.INITIALIZE:
                for target in targets.ids:
                    targets.remove(target)
            try:
                results = _answer(request, targets)
            except TrackerError as error:
                server.quit(reason=str(error))
                raise
            server.status([(trax.Rectangle.create(*r.box), {"confidence": r.confidence}) for r in results])
    except trax.TraxException as error:
        raise SourceError(f"the TraX client broke off: {error}") from error


def _answer(request: Any, targets: MultiTracker) -> list[Result]:
    """The known objects in the request's frame, followed by those that the request adds."""
    frame = _to_frame(request.image["color"])
    results = list(targets.update(frame).values())
    for region, _ in request.objects or ():
        box = as_box(region.bounds() if region.type == "rectangle" else (0, 0, 0, 0))
        targets.add(frame, box)
        results.append(Result(box, 1.0, True))
    return results


def _to_frame(image: Any) -> np.ndarray:
    return read_image(image.path()) if image.type() == "path" else from_rgb(image.array())


if __name__ == "__main__":
    try:
        serve(*sys.argv[1:2])
    except TrackerError as failure:
        sys.exit(f"Error: {failure}")
