"""The saved project: one JSON file, with a line for each mark and for each solved frame."""

import contextlib
import json
import math
import os
import re
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import chain
from pathlib import Path, PurePath
from typing import Annotated, Any
from weakref import WeakKeyDictionary
from xml.etree import ElementTree

import msgspec
import numpy as np
from msgspec import Meta, Struct

from tracker.base.box import Box
from tracker.base.errors import InputError, SourceError
from tracker.base.limits import MAX_COORDINATE, MAX_ID, MAX_PROJECT_BYTES
from tracker.base.tables.delimited import decode
from tracker.media.images import list_images
from tracker.results.answers import Mark
from tracker.results.formats.cvattask import Task
from tracker.results.table import COLUMNS, DOUBT, TURN, runs
from tracker.runs.project.answers import Answer
from tracker.runs.project.edits import Edits, Target
from tracker.runs.project.snapshot import Snapshot
from tracker.runs.solving.stretches import Span, Stretch
from tracker.runs.tracks.footage import Footage, fingerprint_of
from tracker.runs.tracks.track import Segment, Track

FORMAT = 3
_KIND = "kcf-tracker project"

_Whole = Annotated[int, Meta(ge=0, le=MAX_ID)]
_Place = Annotated[float, Meta(ge=-10 * MAX_COORDINATE, le=10 * MAX_COORDINATE)]
_Side = Annotated[float, Meta(ge=0, le=10 * MAX_COORDINATE)]
_Share = Annotated[float, Meta(ge=0, le=1)]
_Box = tuple[float, float, float, float]
_Pixel = Annotated[int, Meta(ge=-(2**31), lt=2**31)]


class SavedSource(Struct, forbid_unknown_fields=True):
    path: str
    frames: int
    width: int
    height: int
    fingerprint: str | None = None
    start: int = 0
    end: int | None = None
    fps: float | None = None
    channel: int | None = None
    slice: int | None = None


class SavedMark(Struct, forbid_unknown_fields=True):
    frame: int
    box: _Box | None


class SavedRow(Struct, array_like=True, forbid_unknown_fields=True):
    x: _Place
    y: _Place
    w: _Side
    h: _Side
    confidence: _Share
    found: _Share
    doubt: _Share
    turn: _Place = 0.0


class _Tables(Struct):
    rows: list[SavedRow | None] = []
    sightings: list[tuple[_Pixel, _Pixel, _Pixel, _Pixel, _Pixel]] = []


def _as_array(name: str, value: Any) -> np.ndarray:
    """One of the `_Tables`, checked."""
    if isinstance(value, np.ndarray):
        return value
    tables = msgspec.convert({name: value}, _Tables)
    if name == "sightings":
        return np.array(tables.sightings, np.int32).reshape(-1, 5)
    blank = [np.nan] * len(COLUMNS)
    return np.reshape(
        [msgspec.structs.astuple(row) if row else blank for row in tables.rows], (-1, len(blank))
    )


def _compacted(entry: dict[str, Any]) -> dict[str, Any]:
    """Tables become arrays as soon as they are parsed, since lists take ten times the memory."""
    for name in entry.keys() & _Tables.__struct_fields__:
        with contextlib.suppress(msgspec.ValidationError):  # It is reported once the format is known.
            entry[name] = _as_array(name, entry[name])
    return entry


class SavedDoubt(Struct, array_like=True, forbid_unknown_fields=True):
    first: int
    last: int
    frame: int
    why: Annotated[str, Meta(max_length=100)]
    weight: _Side
    vouches: tuple[int, int] | None = None


class SavedAnswer(Struct, forbid_unknown_fields=True):
    right: bool
    sightings: Any

    def __post_init__(self) -> None:
        self.sightings = _as_array("sightings", self.sightings)


class SavedStretch(Struct, forbid_unknown_fields=True):
    """It repeats what it was tracked from, so that a mark that is edited by hand is tracked anew."""

    first: int
    last: int
    before: _Box | None
    after: _Box | None
    tracker: str
    rows: Any
    accepted: list[tuple[int, int]] = []  # Formats 1 and 2 have these in place of answers.
    doubts: list[SavedDoubt] | None = None
    sightings: Any = ()
    may_collide: bool = False

    def __post_init__(self) -> None:
        self.rows, self.sightings = _as_array("rows", self.rows), _as_array("sightings", self.sightings)
        if len(self.rows) != self.last - self.first + 1:
            raise ValueError(f"Expected a row for each frame from {self.first} to {self.last}")
        if not all(self.first <= first <= last <= self.last for first, last in self.accepted):
            raise ValueError(f"Expected the accepted frames to be from {self.first} to {self.last}")
        if not all(
            self.first <= one.first <= one.frame <= one.last <= self.last for one in self.doubts or ()
        ):
            raise ValueError(f"Expected the doubts to be from {self.first} to {self.last}")

    def track(self) -> Track:
        """Where the doubts are not listed, they are the runs of doubted rows."""
        doubts = [Segment(*msgspec.structs.astuple(doubt)) for doubt in self.doubts or ()]
        for first, last in runs(self.rows[:, DOUBT] > 0) if self.doubts is None else ():
            frames = self.first + first, self.first + last, self.first + (first + last) // 2
            weight = float(self.rows[first : last + 1, DOUBT].sum())
            doubts.append(Segment(*frames, "its place is unsure", weight))
        return Track(self.first, self.rows, tuple(doubts), self.sightings)

    def answers(self) -> Iterator[Answer]:
        for first, last in self.accepted:
            rows = self.rows[first - self.first : last + 1 - self.first]
            yield Answer.of(True, np.arange(first, last + 1), rows)


class SavedTarget(Struct, forbid_unknown_fields=True):
    id: _Whole
    marks: list[SavedMark]
    label: str = ""
    answers: list[SavedAnswer] = []
    solved: list[SavedStretch] = []
    found: list[SavedStretch] = []
    search: str = ""
    sightings: Any = ()
    from_task: bool = False
    kept: bool = False

    def __post_init__(self) -> None:
        self.sightings = _as_array("sightings", self.sightings)
        _check_unique((mark.frame for mark in self.marks), "marks on frame")
        frames = (frame for piece in self.found for frame in range(piece.first, piece.last + 1))
        _check_unique(frames, "found boxes on frame")
        if not all(len(piece.rows) and (piece.rows[[0, -1], 2:4] > 0).all() for piece in self.found):
            raise ValueError("Expected each found piece to begin and end with a box")


class SavedSearch(Struct, forbid_unknown_fields=True):
    key: str
    sightings: Any = ()

    def __post_init__(self) -> None:
        self.sightings = _as_array("sightings", self.sightings)


class SavedProject(Struct, forbid_unknown_fields=True):
    kind: str
    format: Annotated[int, Meta(ge=1)]
    source: SavedSource
    tracker: str
    targets: list[SavedTarget]
    calibration: dict[str, Any] = {}
    dismissed: list[list[tuple[_Side, _Place, _Place, _Side, _Side]]] = []
    searches: list[SavedSearch] = []
    task: str | None = None
    columns: list[str] = []  # for the reader's eye

    def __post_init__(self) -> None:
        _check_unique((target.id for target in self.targets), "targets with the id")

    def marks(self) -> Iterator[Mark]:
        for target in self.targets:
            for mark in target.marks:
                yield Mark(mark.frame, target.id, mark.box and Box(*mark.box), target.label)

    def completed(self, edits: Edits, path: Path) -> Edits:
        """Edits that have the marks, with what finders and CVAT gave."""
        targets = dict(edits.targets)
        for target in (target for target in self.targets if target.found or target.marks):
            if not all(0 <= one.first <= one.last < self.source.frames for one in target.found):
                raise InputError(f"target {target.id} is found on frames that the source does not have")
            answers = [Answer(one.right, one.sightings) for one in target.answers]
            answers += [answer for one in (*target.solved, *target.found) for answer in one.answers()]
            targets[target.id] = replace(
                targets.get(target.id, Target(target.label)),
                answers=tuple(answers),
                found=tuple(one.track() for one in sorted(target.found, key=lambda one: one.first)),
                search=target.search,
                sightings=target.sightings,
                from_task=target.from_task,
                kept=target.kept,
            )
        return replace(
            edits,
            targets=targets,
            dismissed=tuple(np.reshape(rows, (-1, 5)) for rows in self.dismissed),
            searches={search.key: search.sightings for search in self.searches},
            task=None if self.task is None else Task(path, self.task),
        )

    def restore(self, stretches: Iterable[Stretch]) -> None:
        """Give each stretch the result that was saved for its marks and its tracker, if there is one."""
        by_span = {stretch.span._replace(resumed=False): stretch for stretch in stretches}
        for target in self.targets:
            for saved in target.solved:
                before, after = (box and Box(*box) for box in (saved.before, saved.after))
                if stretch := by_span.get(
                    Span(target.id, saved.first, saved.last, before, after, saved.tracker)
                ):
                    stretch.may_collide, stretch.solved = saved.may_collide, saved.track()


def _check_unique(numbers: Iterable[int], what: str) -> None:
    seen = set()
    for number in numbers:
        if number in seen:
            raise ValueError(f"There are two {what} {number}")
        seen.add(number)


def is_project(source: object) -> bool:
    """Whether a name is that of a project, and not of footage."""
    return str(source).lower().endswith(".json") and "://" not in str(source)


def project_name(path: Path) -> str:
    """A project's name without .track.json or .json."""
    return re.sub(r"(?i)(\.track)?\.json$", "", path.name)


def read(path: Path) -> tuple[SavedProject, bytes]:
    """A project file, checked for its form, and its bytes."""
    try:
        with path.open("rb") as file:
            size = os.fstat(file.fileno()).st_size
            data = file.read(size if size <= MAX_PROJECT_BYTES else 8)
    except OSError as error:
        raise SourceError(f"cannot read the project {path}: {error.strerror}") from error
    if not is_project(path) and b"{" not in data[:8]:
        raise InputError(
            f"{path} is not a project: make one from a video with edit, or with --out project:FILE"
        )
    if size > MAX_PROJECT_BYTES:
        raise InputError(f"{path} is past the limit of {MAX_PROJECT_BYTES >> 30} GB for a project")
    try:
        document = json.loads(decode(path, data), object_hook=_compacted)
    except (ValueError, RecursionError) as error:
        raise InputError(f"{path} is not a project, or is damaged: it is not valid JSON ({error})") from None
    if not isinstance(document, dict) or document.get("kind") != _KIND:
        raise InputError(f'{path} is not a project: it lacks "kind": "{_KIND}"')
    if isinstance(version := document.get("format"), int) and version > FORMAT:
        raise InputError(
            f"{path} is from a newer version (format {version}, and this one reads up to {FORMAT}): "
            "upgrade kcf-tracker"
        )
    try:
        return msgspec.convert(document, SavedProject), data
    except msgspec.ValidationError as error:
        raise InputError(f"{path} is damaged: {error}") from None


def find_footage(saved: SavedSource, path: Path) -> Footage:
    """The footage that the project at `path` names or, if that was renamed, the one that it fits."""
    where = path.resolve().parent / saved.path
    options = {name: getattr(saved, name) for name in ("start", "end", "channel", "slice")}
    try:
        return Footage.of(_renamed(saved, where, path) or where, **options)
    except SourceError as error:
        if os.path.lexists(where):
            raise
        raise SourceError(
            f'{path} is a project of {where}, which is missing: put it back, or correct "path" in the project'
        ) from error
    except InputError as error:
        raise InputError(f"{path}: {error}") from None


def _renamed(saved: SavedSource, where: Path, path: Path) -> Path | None:
    """The first place that has the fingerprint, if there is one."""
    home, name = path.resolve().parent, project_name(path)
    alike = (
        entry
        for folder in (home, where.parent)
        for entry in sorted(folder.glob("*"))
        if entry.suffix == where.suffix
    )
    for place in (
        chain([where, home / name, home / (name + where.suffix)], alike) if saved.fingerprint else ()
    ):
        with contextlib.suppress(SourceError, OSError):
            images = place / "img" if (place / "img").is_dir() else place
            files = (
                [place] if place.is_file() else list_images(images) if place in (where, home / name) else []
            )
            if fingerprint_of(files, saved.frames) == saved.fingerprint:
                return place
    return None


def check_footage(saved: SavedSource, footage: Footage, path: Path) -> None:
    """Refuse footage that is not what the project at `path` was made from."""
    where = footage.where
    found = footage.count, footage.shape[1], footage.shape[0]
    wanted = saved.frames, saved.width, saved.height
    if found != wanted:
        sizes = ("{} frames of {}x{}".format(*size) for size in (found, wanted))
        raise InputError(f"{where} is not the video that {path} was made from: it has {', not '.join(sizes)}")
    if saved.fingerprint not in (None, footage.fingerprint):
        raise InputError(
            f"{where} is not the video that {path} was made from: put that back or, if this is a copy with "
            'the same frames, delete the line "fingerprint" from the project'
        )


def check_savable(footage: Footage, path: Path) -> None:
    """Refuse to save a project that could not be opened again."""
    if not isinstance(footage.where, Path):
        raise InputError("a project of frames in memory cannot be saved: write them to a video or to images")
    if not is_project(path):
        raise InputError(f"a project's name must end in .json, such as clip.track.json, and {path} does not")


def encode(snapshot: Snapshot, path: Path) -> bytes:
    """The file that holds a snapshot at `path`. What is not solved yet is left out."""
    footage, edits = snapshot.footage, snapshot.given
    assert isinstance(footage.where, Path)
    source = {"path": _relative(footage.where, path), "fingerprint": footage.fingerprint}
    sizes = {"frames": footage.count, "width": footage.shape[1], "height": footage.shape[0]}
    targets = [
        {
            "id": id,
            "label": target.label,
            "marks": [_line({"frame": frame, "box": target.marks[frame]}) for frame in sorted(target.marks)],
            "solved": [
                _solved(one.solved, one.span, one.may_collide) for one in snapshot.stretches[id] if one.solved
            ],
        }
        | _where_given(
            answers=[{"right": one.right, "sightings": _line(one.boxes.tolist())} for one in target.answers],
            found=[_solved(one, Span(id, one.first, one.last, None, None, "")) for one in target.found],
            search=target.search,
            sightings=len(target.sightings) and _sightings_text(target),
            from_task=target.from_task,
            kept=target.kept,
        )
        for id, target in sorted(edits.targets.items())
    ]
    document = {
        "kind": _KIND,
        "format": FORMAT,
        "source": source | sizes | footage.options | ({"fps": edits.fps} if edits.fps else {}),
        "tracker": edits.spec,
        "calibration": {key: _line(part) for key, part in edits.calibration.to_json().items()},
        "columns": _line(COLUMNS),
        "targets": targets,
    } | _where_given(
        dismissed=[_line(rows.tolist()) for rows in edits.dismissed],
        searches=[{"key": key, "sightings": _line(rows.tolist())} for key, rows in edits.searches.items()],
        task=edits.task and ElementTree.tostring(edits.task.root, "unicode"),
    )
    # A name that is not Unicode comes out as JSON's own escapes.
    return (_laid_out(document) + "\n").encode(errors="backslashreplace")


def _where_given(**values: object) -> dict[str, object]:
    return {key: value for key, value in values.items() if value}


def _relative(where: Path, project: Path) -> str:
    try:
        return PurePath(os.path.relpath(where, project.resolve().parent)).as_posix()
    except ValueError:  # on another drive
        return where.as_posix()


class _Json(str):
    """Text that is JSON already."""


_ROW_TEXTS: WeakKeyDictionary[Track, _Json] = WeakKeyDictionary()  # so that a save after an edit is quick
_SIGHTING_TEXTS: WeakKeyDictionary[Target, _Json] = WeakKeyDictionary()
_ROW_DEPTH = 5


def _sightings_text(target: Target) -> _Json:
    if target not in _SIGHTING_TEXTS:
        _SIGHTING_TEXTS[target] = _Json(msgspec.json.encode(target.sightings.tolist()).decode())
    return _SIGHTING_TEXTS[target]


def _solved(track: Track, span: Span, may_collide: bool = False) -> dict[str, object]:
    if track not in _ROW_TEXTS:
        rows = track.rows
        values = (rows if np.nan_to_num(rows[:, TURN]).any() else rows[:, :TURN]).tolist()
        lines = [
            _Json(f"{row}".replace(".0,", ",").replace(".0]", "]") if not math.isnan(row[0]) else "null")
            for row in values
        ]
        _ROW_TEXTS[track] = _Json(_laid_out(lines, _ROW_DEPTH))
    return {
        "first": span.first,
        "last": span.last,
        "before": _line(span.before),
        "after": _line(span.after),
        "tracker": span.spec,
        "doubts": [_line(doubt) for doubt in track.doubts],
        "rows": _ROW_TEXTS[track],
    } | _where_given(sightings=len(track.others) and _line(track.others.tolist()), may_collide=may_collide)


def _line(value: object) -> _Json:
    return value if isinstance(value, _Json) else _Json(json.dumps(value, ensure_ascii=False))


def _laid_out(value: object, depth: int = 0) -> str:
    """JSON with a line for each item. The library's own indenting would give one to each number."""
    if isinstance(value, dict) and value:
        brackets, items = "{}", [f'"{key}": {_laid_out(item, depth + 1)}' for key, item in value.items()]
    elif isinstance(value, list) and value:
        brackets, items = "[]", [_laid_out(item, depth + 1) for item in value]
    else:
        return _line(value)
    outer = "\n" + "  " * depth
    return f"{brackets[0]}{outer}  " + f",{outer}  ".join(items) + outer + brackets[1]
