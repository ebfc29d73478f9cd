"""What the user asked `track` or `webcam` for."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

from tracker.base.dependencies import is_reference, load_reference
from tracker.engine.spec import parse_spec

if TYPE_CHECKING:
    from tracker.media.live import Camera


@dataclass(frozen=True)
class Request:
    """The command's arguments."""

    source: "str | Camera"
    boxes: Sequence[str]
    boxes_file: str | None
    finders: Sequence[str]
    find_every: int | None
    classes: str | None
    keeps: Sequence[str]
    spec: str
    spec_given: bool
    both_ways: bool
    outs: Sequence[str]
    video: Path | None
    plot: Path | None
    effects: Sequence[str]
    every: int
    split: float
    ruler: str | None
    plane: str | None
    origin: str | None
    zones: Sequence[str]
    lines: Sequence[str]
    show: bool
    start: int
    start_given: bool
    end: int | None
    fps: float | None
    channel: int | None
    slice: int | None

    @property
    def source_options(self) -> dict[str, Any]:
        """The keywords of `open_source`."""
        return {name: getattr(self, name) for name in ("start", "end", "fps", "channel", "slice")}

    def users_code(self) -> dict[str, Any]:
        """The functions among the tracker's options, which are written as `module:name`, loaded."""
        return {
            key: load_reference(value, Path.cwd())
            for key, value in parse_spec(self.spec)[1].items()
            if key in ("features", "kernel") and is_reference(value)
        }

    def leaves_out(self, frame: int) -> bool:
        """Whether `--end` leaves a frame out."""
        return self.end is not None and frame >= self.end
