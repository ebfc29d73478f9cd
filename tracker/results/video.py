"""The outputs that are made of a run's pictures: a video, and an effect that comes before other outputs."""

from collections.abc import Callable
from contextlib import closing
from dataclasses import replace

import numpy as np

from tracker.base.files import FileDraft
from tracker.media.encoding import VideoWriter
from tracker.media.source import Source
from tracker.results.answers import Output, TrackedFrame
from tracker.results.drawing.effects import Effect, Renderer
from tracker.results.drawing.overlay import Exposure


class VideoOutput:
    """Writes a picture for each frame, with the source's timing, pixel aspect, colour and sound.

    Args:
        file: The video to write.
        source: Where the frames come from. One with a rate of the user's own gives a steady, silent video.
        picture: Makes a frame's 8-bit BGR picture, of any size but always the same.
    """

    def __init__(
        self, file: FileDraft, source: Source, picture: Callable[[TrackedFrame], np.ndarray]
    ) -> None:
        self._writer = VideoWriter(file, source.fps, original=source.original)
        self._source, self._picture = source, picture

    def write(self, frame: TrackedFrame) -> None:
        self._writer.write(self._picture(frame), self._source.played_at(frame))

    def close(self) -> None:
        self._writer.close()


class EffectOutput:
    """Hands `output` the frames with an effect. Once it is closed, the user must be shown its `warnings`."""

    def __init__(self, effect: Effect, fps: float, output: Output) -> None:
        self._effect, self._fps, self._output = effect, fps, output
        self._exposure = Exposure()
        self._renderer: Renderer | None = None

    def write(self, frame: TrackedFrame) -> None:
        picture = self._exposure(frame.image)
        self._renderer = self._renderer or self._effect.renderer(picture, self._fps)
        for finished in self._renderer.push(replace(frame, image=picture)):
            self._output.write(finished)

    def close(self) -> None:
        with closing(self._output):
            for finished in self._renderer.finish() if self._renderer else ():
                self._output.write(finished)

    def warnings(self) -> list[str]:
        """Sentences that name the frames in which the effect failed, or may have."""
        return self._renderer.warnings() if self._renderer else []
