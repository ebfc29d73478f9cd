"""The edits that the page may ask for, as it sends them."""

from typing import Annotated, Any

from msgspec import Meta, Struct

from tracker.base.errors import InputError
from tracker.engine.spec import PRESET_NAMES
from tracker.results.measuring.calibration import Calibration
from tracker.runs.project.project import Project


class _Action(Struct, tag_field="do", tag=str.lower, forbid_unknown_fields=True):
    def apply(self, project: Project) -> int | None:
        """Make the edit. Returns the id of a target that was marked."""
        raise NotImplementedError


class SetMark(_Action, tag="mark"):
    frame: int
    box: tuple[float, float, float, float] | None
    id: int | None = None

    def apply(self, project: Project) -> int:
        if self.id is not None and self.box is None:
            target = project.snapshot().edits.targets.get(self.id)
            if target and not any(box for frame, box in target.marks.items() if frame != self.frame):
                raise InputError("this is the target's only key frame: end it on a later frame, or delete it")
        return project.mark(self.frame, self.box, id=self.id)


class Remove(_Action):
    id: int
    frame: int | None = None

    def apply(self, project: Project) -> None:
        project.remove(self.id, self.frame)


class Rename(_Action):
    id: int
    label: Annotated[str, Meta(max_length=1000)]

    def apply(self, project: Project) -> None:
        project.rename(self.id, self.label)


class Accept(_Action):
    doubt: tuple[int, int, int]

    def apply(self, project: Project) -> None:
        project.accept(self.doubt)


class Preset(_Action):
    name: str

    def apply(self, project: Project) -> None:
        if self.name not in PRESET_NAMES:  # options could name a folder of weights to read
            raise InputError(f"there is no preset {self.name!r}: choose from {', '.join(PRESET_NAMES)}")
        project.tracker = self.name


class Calibrate(_Action):
    """Sets some parts of the calibration and leaves the others. None clears a part."""

    parts: dict[str, Any]

    def apply(self, project: Project) -> None:
        project.calibration = Calibration.from_json(project.calibration.to_json() | self.parts)


class Rate(_Action):
    """None goes back to what the source records."""

    fps: float | None

    def apply(self, project: Project) -> None:
        project.fps = self.fps


Action = Rate | SetMark | Remove | Rename | Accept | Preset | Calibrate
