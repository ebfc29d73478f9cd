"""The former way to read a video file."""

from pathlib import Path

from tracker.media.decoding import Decoder
from tracker.media.readers import Frames
from tracker.media.videofile import read_through


def open_video(path: Path) -> Decoder:
    return Decoder(path, str(path))


def recorded_frames(
    decoder: Decoder, name: str, path: Path, start: int, end: int | None, fps: float
) -> Frames:
    return read_through(decoder, start, end)
