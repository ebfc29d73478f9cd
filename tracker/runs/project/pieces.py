"""The pieces of track that a finder gave: stretches that come solved, and that give way to a user's marks."""

import sys
from collections.abc import Container, Iterable, Iterator, Mapping
from typing import Any

import numpy as np

from tracker.base.box import Box
from tracker.results.table import BOX, DOUBT, FOUND, blank_rows, overlaps
from tracker.runs.project.stretches import Span, Stretch
from tracker.runs.project.verdict import Question

SAME_OBJECT = 0.3  # The IoU from which two boxes are on one object.
_EASED = 8  # Frames on each side of a mark that are tracked anew, so that the path passes through it.
SAMPLED = 5  # Frames from one kept box of a deleted target to the next.


def new_piece(id: int, first: int, rows: np.ndarray, questions: Iterable[Question]) -> Stretch:
    """One whose rows, of which the first and the last have a box, start on a frame."""
    piece = Stretch(Span(id, first, first + len(rows) - 1, None, None, ""))
    piece.questions, piece.solved = list(questions), rows
    return piece


def rows_of(piece: Stretch) -> np.ndarray:
    """A piece is always solved."""
    assert piece.solved is not None
    return piece.solved


def ends_of(piece: Stretch) -> list[tuple[int, Box]]:
    """Its first and its last frame, each with its box."""
    span, rows = piece.span, rows_of(piece)
    return [(span.first, Box(*rows[0, BOX].tolist())), (span.last, Box(*rows[-1, BOX].tolist()))]


def renamed(piece: Stretch, id: int) -> Stretch:
    """The same piece, of another target."""
    return new_piece(id, piece.span.first, rows_of(piece), piece.questions)


def part_of(piece: Stretch, first: int, last: int = sys.maxsize, asked: int = -1) -> Iterator[Stretch]:
    """What lies on those frames, if anything does. A doubt that covers the frame `asked` is settled."""
    piece = _settled(piece, [one for one in piece.questions if one.first <= asked <= one.last])
    frames = piece.span.first + np.flatnonzero(~np.isnan(rows_of(piece)[:, FOUND]))
    if kept := frames[(first <= frames) & (frames <= last)].tolist():
        first, last = kept[0], kept[-1]
        questions = [
            one._replace(
                first=max(one.first, first), last=min(one.last, last), frame=min(max(one.frame, first), last)
            )
            for one in piece.questions
            if one.first <= last and first <= one.last
        ]
        yield new_piece(
            piece.span.id, first, rows_of(piece)[first - piece.span.first :][: last + 1 - first], questions
        )


def without_accepted(piece: Stretch, accepted: Container[tuple[Span, Any]]) -> Stretch:
    """A piece that has forgotten the doubts which the user accepted, so that they outlast its being cut."""
    return _settled(
        piece, [one for one in piece.questions if (piece.span, (piece.span.id, *one[:2])) in accepted]
    )


def _settled(piece: Stretch, questions: list[Question]) -> Stretch:
    if not questions:
        return piece
    rows, start = rows_of(piece).copy(), piece.span.first
    for one in questions:
        rows[one.first - start : one.last + 1 - start, DOUBT] *= 0
    return new_piece(piece.span.id, start, rows, (one for one in piece.questions if one not in questions))


def rows_on(pieces: Iterable[Stretch], frames: range) -> np.ndarray:
    """The pieces' rows on some frames, and NaN where they have none."""
    rows = blank_rows(len(frames))
    for piece in pieces:
        first, stop = max(piece.span.first, frames.start), min(piece.span.last + 1, frames.stop)
        if first < stop:
            rows[first - frames.start : stop - frames.start] = rows_of(piece)[first - piece.span.first :][
                : stop - first
            ]
    return rows


def is_on(pieces: Iterable[Stretch], frame: int, box: Box) -> bool:
    """Whether a box is on the object that the pieces have on a frame."""
    return bool(overlaps(rows_on(pieces, range(frame, frame + 1)), np.array([box]))[0] >= SAME_OBJECT)


def give_way(
    pieces: tuple[Stretch, ...], marks: Mapping[int, Box | None], frame: int, box: Box | None
) -> tuple[Stretch, ...]:
    """The pieces without the frames on which a new mark, which is among `marks`, outranks them."""
    boxed = [other for other, its_box in marks.items() if its_box]
    later = min((other for other in boxed if other > frame), default=sys.maxsize)
    reaches = [(piece.span.first, piece.span.last) for piece in pieces]
    if box is None and pieces:  # An end or a start counts between two pieces too.
        reaches = [(pieces[0].span.first, max(pieces[-1].span.last, *boxed, 0))]
    if not any(first <= frame <= last for first, last in reaches):
        return pieces
    if box is None:  # Before the user's first box it starts the track. Anywhere else it ends it.
        first, last = (0, frame) if boxed and min(boxed) > frame else (frame, later)
    elif is_on(pieces, frame, box):
        first, last = frame - _EASED, frame + _EASED
    else:  # The finder has gone over to something else, most likely at its last doubt.
        doubts = [one.first for piece in pieces for one in piece.questions if one.first <= frame]
        first, last = min(max(doubts, default=frame), frame - _EASED), later
    return tuple(
        part
        for piece in pieces
        for part in (*part_of(piece, 0, first - 1, asked=frame), *part_of(piece, last + 1, asked=frame))
    )


def samples_of(pieces: Iterable[Stretch]) -> np.ndarray:
    """Rows of (frame, x, y, w, h) along some pieces."""
    rows = np.vstack(
        [np.c_[np.arange(one.span.first, one.span.last + 1), rows_of(one)[:, BOX]] for one in pieces]
    )
    return rows[~np.isnan(rows[:, 1])][::SAMPLED].round(1)
