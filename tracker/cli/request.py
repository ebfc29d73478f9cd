"""What the user asked `track` or `webcam` for."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class Request:
    """The command's arguments."""

    source: str | int
    boxes: Sequence[str]
    boxes_file: str | None
    spec: str
    outs: Sequence[str]
    video: Path | None
    plot: Path | None
    show: bool
    start: int
    end: int | None
    fps: float | None
    channel: int | None
    slice: int | None
