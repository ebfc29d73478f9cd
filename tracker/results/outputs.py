"""All that a run is asked to write, opened in the same way for a forward run and for a project."""

import os
from collections.abc import Collection, Iterable, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Self

from tracker.base.errors import InputError
from tracker.base.files import Output, OutputPaths
from tracker.base.records import TrackedFrame
from tracker.engine.spec import parse_spec
from tracker.media.source import Source
from tracker.results.drawing.effects import Effect, parse_effect
from tracker.results.drawing.overlay import Overlay
from tracker.results.drawing.plot import Plot, PlotOutput
from tracker.results.formats.exports import ExportOptions, open_output, parse_output
from tracker.results.measuring.calibration import Calibration
from tracker.results.video import EffectOutput, VideoOutput

PathLike = str | os.PathLike[str]


def has_angle(spec: str) -> bool:
    """Whether a tracker's results get the column `angle`."""
    return parse_spec(spec)[1].get("rotation") is True


class Outputs:
    """Many outputs as one. Where one fails, the others still get the frame, and are still finished."""

    def __init__(self, outputs: Sequence[Output]) -> None:
        self._outputs = outputs

    def write(self, frame: TrackedFrame) -> None:
        with ExitStack() as stack:
            for output in reversed(self._outputs):
                stack.callback(output.write, frame)

    def close(self) -> None:
        with ExitStack() as stack:
            for output in self._outputs:
                stack.callback(output.close)

    def warnings(self) -> list[str]:
        """What the user must be told once they are closed, however the run ended."""
        return [text for one in self._outputs if isinstance(one, EffectOutput) for text in one.warnings()]


@dataclass(frozen=True)
class OutputPlan:
    """The outputs that were asked for.

    Attributes:
        exports: Each format and its path.
        projects: Where a project is saved. That is left to its owner.
    """

    exports: Sequence[tuple[str, Path]]
    projects: Sequence[Path]
    video: Path | None
    plot: Path | None
    effect: Effect | None
    options: ExportOptions

    @classmethod
    def parse(
        cls,
        outs: Iterable[PathLike],
        video: PathLike | None = None,
        plot: PathLike | None = None,
        effect: str | None = None,
        every: int = 1,
        split: float = 0.0,
    ) -> Self:
        """Read the values of the command's flags, and refuse those that would have no effect."""
        parsed = [parse_output(os.fspath(text), extra=("project",)) for text in outs]
        options = ExportOptions(every=every, split=split)
        options.check_used(format for format, _ in parsed)
        if effect is not None and not video:
            raise InputError("an effect needs a video to be written to, such as --video hidden.mp4")
        return cls(
            [export for export in parsed if export[0] != "project"],
            [path for format, path in parsed if format == "project"],
            Path(video) if video else None,
            Path(plot) if plot else None,
            None if effect is None else parse_effect(effect),
            options,
        )

    @property
    def paths(self) -> list[Path]:
        """Every path."""
        exports = (path for _, path in self.exports)
        return [path for path in (*exports, *self.projects, self.video, self.plot) if path]

    @property
    def measures(self) -> bool:
        """Whether any output heeds a calibration."""
        return bool(self.plot or self.projects or self._has("motion"))

    def pictures_needed(self, frames: int) -> int:
        """How many of a run's frames, from the first, the outputs look at."""
        return frames if self.video or self._has("yolo") or self._has("coco") else bool(self.plot)

    def open(
        self,
        source: Source,
        paths: OutputPaths,
        spec: str,
        calibration: Calibration,
        ids: Collection[int] | None,
        *,
        doubt: bool = False,
    ) -> Outputs:
        """Check every output, and change no file yet. `ids` is None if the targets are yet to be drawn."""
        if ids is not None:
            calibration.check_targets(ids)
            if self.effect:
                self.effect.check_targets(ids)
        options = replace(self.options, calibration=calibration, doubt=doubt, angle=has_angle(spec))
        outputs = [open_output(format, path, paths, source, options) for format, path in self.exports]
        if self.video:
            video, wait = paths.reserve(self.video), ids is not None
            outputs.append(
                EffectOutput(video, source, self.effect, wait_for_box=wait)
                if self.effect
                else VideoOutput(video, source, Overlay().draw, wait_for_box=wait)
            )
        if self.plot:
            title, motion = (
                f"{Path(source.name).name if source.files else source.name} ({spec})",
                self._has("motion"),
            )
            plot = Plot(title, calibration=calibration, motion=motion, pixel_aspect=source.pixel_aspect)
            outputs.append(PlotOutput(paths.reserve(self.plot), plot))
        return Outputs(outputs)

    def _has(self, format: str) -> bool:
        return any(format == own for own, _ in self.exports)
