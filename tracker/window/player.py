"""The window's state: what the mouse and each key do to a running pipeline."""

import itertools
import logging
import time
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from tracker.base.box import Box
from tracker.base.errors import InputError, OutputError
from tracker.engine.spec import PRESET_NAMES, parse_spec
from tracker.results.answers import Mark, TargetResult, TrackedFrame
from tracker.results.drawing.effects import Effect
from tracker.results.formats.marks import write_marks
from tracker.results.outputs import OutputPlan, Outputs
from tracker.runs.pipeline import Pipeline
from tracker.window.events import Event, Key, Mouse

_log = logging.getLogger(__name__)

_SHORTEST_DRAG = 4  # window pixels each way; less is a click by an unsteady hand
_NOTICE_SECONDS = 4.0
_SMOOTHING = 0.1


class Player:
    """Plays a pipeline at its source's pace, and edits it as the user asks. It makes no GUI call.

    Args:
        pipeline: One that has its first frame.
        scale: Window pixels for each pixel of the frame.
        clock: Gives the time in seconds.
        hiding: The effect that a recording gets in place of the drawn boxes.
    """

    def __init__(
        self,
        pipeline: Pipeline,
        scale: float = 1.0,
        clock: Callable[[], float] = time.monotonic,
        hiding: Effect | None = None,
    ) -> None:
        self.pipeline = pipeline
        self.scale = scale
        self.finished = False
        self.ended = False  # the source has, and its last frame stays on show
        # A file waits for its first box, which could not be drawn on a frame that has gone by.
        self.paused = not (pipeline.source.live or pipeline.marks)
        self.inside = False
        self.mirrored = pipeline.source.camera  # Only on show: boxes and recordings stay as filmed.
        self.redrawing = False
        self.tracking_seconds = 0.0  # on a recent frame
        self._clock, self._hiding = clock, hiding
        self._due = clock() + self._period
        self._stepping = False
        self._selected: int | None = None
        self._drag: tuple[Mouse, Mouse] | None = None
        self._notice = ("", 0.0)
        self._recording: tuple[Path, Outputs] | None = None
        self._boxes_path: Path | None = None
        self._saved_marks = pipeline.marks
        # The user's options come back when the round of presets returns to theirs.
        # A key must not start a download, so `neural` is in the round only for those who chose it.
        self._specs = {name: name for name in PRESET_NAMES if name != "neural"} | {
            parse_spec(pipeline.spec)[0]: pipeline.spec
        }

    @property
    def frame(self) -> TrackedFrame:
        """The frame on show."""
        return self.pipeline.targets.current

    @property
    def selected(self) -> TargetResult | None:
        """The target that redrawing and the inside view are about: the chosen one, or else the first."""
        targets = self.frame.targets
        return next((t for t in targets if t.id == self._selected), targets[0] if targets else None)

    @property
    def dragged(self) -> Box | None:
        """The box under way, in the frame's pixels, once the pointer has moved far enough to make one."""
        if self._drag is None:
            return None
        height, width = self.frame.image.shape[:2]
        left, right = sorted(min(max(end.x / self.scale, 0), width) for end in self._drag)
        top, bottom = sorted(min(max(end.y / self.scale, 0), height) for end in self._drag)
        box = Box.from_xyxy(*(round(side, 2) for side in (left, top, right, bottom)))
        return box if min(box.w, box.h) * self.scale >= _SHORTEST_DRAG else None

    @property
    def recording(self) -> bool:
        """Whether frames are going to a video."""
        return self._recording is not None

    @property
    def notice(self) -> str:
        """The line to show the user: the latest news, or else what to do next."""
        text, until = self._notice
        if self._clock() < until:
            return text
        if self.redrawing and self.selected:
            return f"Drag the new box of target #{self.selected.id}. Esc cancels."
        if self.ended:
            return "That was the last frame. Q quits."
        if not self.frame.targets:
            return "Drag a box around something to track it." + " Space plays." * self.paused
        return "Space plays." if self.paused and self.pipeline.frames_done == 1 else ""

    @property
    def seconds_to_next(self) -> float:
        """How long the frame on show should stay."""
        if self.ended or (self.paused and not self._stepping):
            return float("inf")
        return max(self._due - self._clock(), 0)

    @property
    def _period(self) -> float:
        return 0.0 if self.pipeline.source.live else 1 / self.pipeline.source.fps

    def as_shown(self, box: Box) -> Box:
        """Where a box of the frame is on the picture, which may be mirrored."""
        return box._replace(x=self.frame.image.shape[1] - box.x - box.w) if self.mirrored else box

    def say(self, text: str) -> None:
        """Show a line for a few seconds."""
        self._notice = text, self._clock() + _NOTICE_SECONDS

    def handle(self, event: Event) -> None:
        """Act on an event. What cannot be done is explained in the window, and costs no tracks."""
        self._notice = self._notice if isinstance(event, Mouse) and event.action == "move" else ("", 0.0)
        try:
            if isinstance(event, Mouse):
                self._handle_mouse(event)
            elif event == Key("esc"):
                self._cancel()
            elif event == Key("right"):
                self._step()
            elif event.name in KEYS:
                KEYS[event.name].action(self)
        except InputError as error:
            self.say(str(error))

    def tick(self) -> None:
        """Go on to the next frame, if it is due and has arrived."""
        if self.finished or self.seconds_to_next > 0 or not self.pipeline.source.ready:
            return
        self._stepping = False
        self._due = max(self._due + self._period, self._clock())
        left, spent = self.frame, self.pipeline.targets.stopwatch.seconds
        if self.pipeline.advance() is None:
            self.ended, self.finished = True, self.pipeline.source.live
            return
        if self._recording:  # as it was left, so with the boxes that were drawn on it
            self._recording[1].write(left)
        self._time(self.pipeline.targets.stopwatch.seconds - spent if left.targets else 0.0)
        self.redrawing &= bool(self.frame.targets)

    def close(self) -> None:
        """Save the boxes that were drawn since the last save, and finish any recording."""
        try:
            marks = self.pipeline.marks
            if set(marks) != set(self._saved_marks) and (marks or self._boxes_path) and not self._save(marks):
                rows = (
                    f"{mark.frame},{mark.id},{','.join(map(str, mark.box or [''] * 4))}" for mark in marks
                )
                _log.warning("Your boxes, as rows of a boxes file: %s", " ".join(rows))
        finally:
            self._stop_recording()

    def _stop_recording(self) -> None:
        if self._recording:
            (path, video), self._recording = self._recording, None
            with video:
                video.write(self.frame)
            self._announce(path)

    def _time(self, seconds: float) -> None:
        usual = self.tracking_seconds
        # Far from the average means another load, or code being loaded, which must not linger in it.
        steady = usual / 5 < seconds < usual * 5
        self.tracking_seconds = usual + _SMOOTHING * (seconds - usual) if steady else seconds

    def _handle_mouse(self, event: Mouse) -> None:
        if self.mirrored:
            event = event._replace(x=round(self.frame.image.shape[1] * self.scale) - event.x)
        if event.action == "right-click":
            self._remove_at(event.x / self.scale, event.y / self.scale)
        elif event.action == "press":
            self._drag = event, event
        elif self._drag:
            self._drag = self._drag[0], event
            if event.action == "release":
                box, self._drag = self.dragged, None
                if box:
                    self._place(box)

    def _place(self, box: Box) -> None:
        if self.redrawing and self.selected:
            self.pipeline.targets.correct(self.selected.id, box)
        else:
            self._selected = self.pipeline.targets.add(box)
        self.redrawing = False

    def _remove_at(self, x: float, y: float) -> None:
        """Remove the smallest target there, which could not be reached anywhere else."""
        under = [
            (box.w * box.h, target.id)
            for target in self.frame.targets
            for box in [target.box]
            if 0 <= x - box.x <= box.w and 0 <= y - box.y <= box.h
        ]
        if under:
            self.pipeline.targets.remove(min(under)[1])
            self.redrawing = False

    def _cancel(self) -> None:
        self.finished = not (self.redrawing or self._drag)
        self.redrawing, self._drag = False, None

    def _pause(self) -> None:
        self.paused = not self.paused
        self._due = self._clock()

    def _step(self) -> None:
        self.paused = self._stepping = True
        self._due = self._clock()

    def _select_next(self) -> None:
        if self.selected:
            ids = [target.id for target in self.frame.targets]
            self._selected = ids[(ids.index(self.selected.id) + 1) % len(ids)]

    def _redraw(self) -> None:
        self.redrawing = self.selected is not None and not self.redrawing

    def _switch_preset(self) -> None:
        specs = list(self._specs.values())
        self.pipeline.targets.switch(specs[(specs.index(self.pipeline.spec) + 1) % len(specs)])
        self.say(f"Tracking with {self.pipeline.spec}")

    def _show_inside(self) -> None:
        self.inside = not self.inside

    def _mirror(self) -> None:
        self.mirrored, self._drag = not self.mirrored, None

    def _record(self) -> None:
        if self._recording:
            self._stop_recording()
            return
        path = _new_file("recording", ".mp4")
        try:
            plan = OutputPlan(video=path, hiding=self._hiding)
            self._recording = path, plan.open(self.pipeline.source, spec=self.pipeline.spec, labels={})
            self.say(f"Recording to {path}")
        except OutputError as error:
            _log.warning("%s", error)

    def _save_boxes(self) -> None:
        if self.pipeline.marks:
            self._save(self.pipeline.marks)
        else:
            self.say("There are no boxes to save yet.")

    def _save(self, marks: list[Mark]) -> bool:
        """Write the boxes file, or warn that it cannot be written."""
        self._boxes_path = self._boxes_path or _new_file("boxes", ".csv")
        try:
            write_marks(self._boxes_path, marks)
        except OutputError as error:
            _log.warning("%s", error)
            return False
        self._saved_marks = marks
        self._announce(self._boxes_path)
        return True

    def _quit(self) -> None:
        self.finished = True

    def _announce(self, path: Path) -> None:
        self.say(f"Wrote {path}")
        _log.info("Wrote %s", path)


def _new_file(stem: str, suffix: str) -> Path:
    """An unused name in the working folder."""
    stem += time.strftime("-%Y%m%d-%H%M%S")
    names = itertools.chain([stem], (f"{stem}-{number}" for number in itertools.count(2)))
    return next(path for name in names if not (path := Path(name + suffix)).exists())


class Binding(NamedTuple):
    """What a key does, what the window calls that, and whether it is switched on."""

    label: str
    action: Callable[[Player], None]
    is_on: Callable[[Player], bool] = lambda player: False


KEYS = {
    "space": Binding("pause", Player._pause, lambda player: player.paused),
    "n": Binding("step", Player._step),
    "t": Binding("next target", Player._select_next),
    "b": Binding("redraw box", Player._redraw, lambda player: player.redrawing),
    "p": Binding("preset", Player._switch_preset),
    "i": Binding("inside", Player._show_inside, lambda player: player.inside),
    "m": Binding("mirror", Player._mirror, lambda player: player.mirrored),
    "r": Binding("record", Player._record, lambda player: player.recording),
    "s": Binding("save boxes", Player._save_boxes),
    "q": Binding("quit", Player._quit),
}
