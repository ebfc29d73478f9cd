"""The public `track`: one target through a whole source, in one call."""

from collections.abc import Generator
from dataclasses import dataclass
from typing import Any

import numpy as np

from tracker.base.box import BoxLike, as_box
from tracker.base.errors import InputError
from tracker.engine.result import Result
from tracker.engine.spec import DEFAULT_PRESET
from tracker.media.live import is_url
from tracker.media.source import Source
from tracker.media.sources import SourceLike, open_source
from tracker.results.answers import Mark, values_of
from tracker.runs.pipeline import Pipeline


@dataclass(frozen=True, eq=False)
class _Moment:
    index: int
    time: float
    frame: np.ndarray


@dataclass(frozen=True, eq=False)
class Step(Result, _Moment):
    """One frame of `track`: a `Result`, and the frame that it is for.

    Attributes:
        index: The frame's number in the source, from 0.
        time: When it was taken, in seconds from the first.
        frame: The picture.
    """

    __eq__, __hash__ = object.__eq__, object.__hash__  # pictures do not compare as one value


def track(
    source: SourceLike,
    box: BoxLike,
    *,
    tracker: str = DEFAULT_PRESET,
    start: int = 0,
    end: int | None = None,
    fps: float | None = None,
    channel: int | None = None,
    slice: int | None = None,
    **options: Any,
) -> Generator[Step, None, None]:
    """Follow one target through a source, and yield a `Step` for each frame, the start frame included.

    Args:
        source: A video, image folder, glob, multi-page TIFF, stream URL, camera number or iterable of frames.
        box: The target in the start frame, as (x, y, w, h).
        tracker: A preset, as `NAME` or `NAME:option=value,...`.
        start: The first frame, counted from 0.
        end: The first frame left out.
        fps: The rate of filming, in place of the source's own times. Those without any count 30 a second.
        channel: Which channel of a TIFF to follow, from 0. Needed if it has several.
        slice: Which slice of a TIFF to follow, from 0. Needed if it has several as well as time.
        **options: Passed to the tracker, as in `create`.

    Raises:
        TrackerError: At once for a bad argument or a missing source, and in its turn for a bad frame.
    """
    if not isinstance(tracker, str):
        raise InputError(f"tracker must be a name such as 'kcf', with options as keywords, not {tracker!r}")
    marks = [Mark(start, 1, as_box(box))]
    opened = open_for_tracking(
        source, tracker, start=start, end=end, fps=fps, channel=channel, slice=slice, **options
    )
    return _steps(Pipeline(opened, tracker, marks=marks, **options))


def _steps(pipeline: Pipeline) -> Generator[Step, None, None]:
    with pipeline:
        for frame in pipeline:
            (target,) = frame.targets
            yield Step(frame.index, frame.time, frame.image, *values_of(target))


def open_for_tracking(
    source: SourceLike,
    spec: str,
    *,
    start: int,
    end: int | None,
    fps: float | None,
    channel: int | None = None,
    slice: int | None = None,
    **options: Any,
) -> Source:
    """Open a source. A live one does not wait, so the tracker's code is loaded before its first frame."""
    if is_url(source):  # a stream runs from the moment of connecting, but a camera only from the first read
        from tracker.engine.presets import create

        create(spec, **options)
    return open_source(source, start=start, end=end, fps=fps, channel=channel, slice=slice)
