"""The output that makes a video of a run."""

from collections.abc import Callable
from pathlib import Path

import numpy as np

from tracker.media.encoding import VideoWriter
from tracker.media.original import describe
from tracker.media.source import Source
from tracker.records import TrackedFrame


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
        original = None if source.video is None else describe(source.video, source.name)
        self._writer = VideoWriter(path, source.fps, original=original, hold_back=wait_for_box)
        self._picture = picture
        self._timed = (source.live or original is not None) and not source.retimed
        self._waiting = wait_for_box

    def write(self, frame: TrackedFrame) -> None:
        if self._waiting and frame.targets:
            self._waiting = False
            self._writer.replace_earlier()
        self._writer.write(self._picture(frame), frame.time if self._timed else None)

    def close(self) -> None:
        self._writer.close()
