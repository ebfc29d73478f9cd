"""The outputs that make a video of a run."""

from collections.abc import Callable
from contextlib import closing
from dataclasses import replace
from pathlib import Path

import numpy as np

from tracker.base.records import TrackedFrame
from tracker.media.encoding import VideoWriter
from tracker.media.source import Source
from tracker.results.drawing.effects import Effect, Renderer
from tracker.results.drawing.overlay import Exposure


class VideoOutput:
    """Writes a picture for each frame, with the source's timing, pixel aspect and sound.

    Args:
        path: The video to write.
        source: Where the frames come from. One with a rate of the user's own gives a steady, silent video.
        picture: Makes a frame's 8-bit BGR picture, of any size but always the same.
        wait_for_box: Leave an earlier file as it is until a frame has a target.
    """

    def __init__(
        self,
        path: Path,
        source: Source,
        picture: Callable[[TrackedFrame], np.ndarray],
        *,
        wait_for_box: bool = False,
    ) -> None:
        self._writer = VideoWriter(path, source.fps, original=source.original, hold_back=wait_for_box)
        self._picture = picture
        self._timed = (source.live or source.original is not None) and not source.retimed
        self._waiting = wait_for_box

    def write(self, frame: TrackedFrame) -> None:
        if self._waiting and frame.targets:
            self._waiting = False
            self._writer.replace_earlier()
        self._writer.write(self._picture(frame), frame.time if self._timed else None)

    def close(self) -> None:
        self._writer.close()


class EffectOutput:
    """Writes the source with an effect. Once it is closed, the user must be shown its `warnings`."""

    def __init__(self, path: Path, source: Source, effect: Effect, *, wait_for_box: bool = True) -> None:
        self._video = VideoOutput(path, source, lambda frame: frame.image, wait_for_box=wait_for_box)
        self._effect, self._fps = effect, source.fps
        self._exposure = Exposure()
        self._renderer: Renderer | None = None

    def write(self, frame: TrackedFrame) -> None:
        picture = self._exposure(frame.image)
        self._renderer = self._renderer or self._effect.renderer(picture, self._fps)
        for finished in self._renderer.push(replace(frame, image=picture)):
            self._video.write(finished)

    def close(self) -> None:
        with closing(self._video):
            for finished in self._renderer.finish() if self._renderer else ():
                self._video.write(finished)

    def warnings(self) -> list[str]:
        """Sentences that name the frames in which the effect failed, or may have."""
        return self._renderer.warnings() if self._renderer else []
