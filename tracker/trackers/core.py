"""The tracker that users hold: it checks their input, and hands it to the frame step."""

from collections.abc import Iterable

import numpy as np

from tracker.box import BoxLike, as_box, as_numbers, check_overlap
from tracker.compute.fourier import unpack
from tracker.errors import StateError
from tracker.features.channels import as_image
from tracker.features.frame import FrameFormat
from tracker.model.config import Config
from tracker.model.rig import Rig
from tracker.trackers.commit import commit, correct, start
from tracker.trackers.decide import Candidate, decide
from tracker.trackers.propose import propose
from tracker.trackers.query import Query
from tracker.trackers.result import Inspection, Result
from tracker.trackers.state import State


class Tracker:
    """Follows one object through a video. Make one with `create`.

    Frames are NumPy arrays, grey or in OpenCV's order (BGR, BGRA), of any real type and range; they are never
    changed or kept. Boxes are (x, y, w, h). One tracker serves one thread at a time.
    """

    def __init__(self, config: Config) -> None:
        self._config = config
        self._target: tuple[FrameFormat, Rig, State] | None = None

    def init(self, frame: np.ndarray, box: BoxLike) -> None:
        """Start on a target, forgetting any earlier one."""
        box = as_box(box)
        form, previous = FrameFormat.of(frame, box), self._target[1] if self._target else None
        self._target = form, *start(self._config, form.read(frame), form.colour, box, previous)

    def update(self, frame: np.ndarray, hint: Iterable[float] | None = None) -> Result:
        """Find the target in the next frame. With `hint`, an (x, y) centre, search there."""
        query, candidates = self._propose(frame, hint)
        return commit(query, candidates, decide(query.state.phase, candidates, self._config.tuning))

    def correct(self, frame: np.ndarray, box: BoxLike) -> None:
        """Move to a box in this frame, such as a detector's, keeping what has been learned."""
        (form, rig, state), box = self._started("correct"), as_box(box)
        picture = form.read(frame)
        check_overlap(box, form.width, form.height)
        correct(rig, state, picture, box)

    def inspect(self) -> Inspection:
        """The latest search window, the learned template and the response map."""
        _, rig, state = self._started("inspect")
        template = unpack(state.memory.parts.template, *rig.fourier.shape)
        response = np.fft.fftshift(rig.parts.response.reshape(template.shape[:2]))
        return Inspection(as_image(rig.parts.features.patch), template, response)

    def _propose(self, frame: np.ndarray, hint: Iterable[float] | None) -> tuple[Query, list[Candidate]]:
        form, rig, state = self._started("update")
        centre = None if hint is None else as_numbers(hint, 2, "the hint (x, y)")
        expected = state.motion.expected(self._config.tuning.lead, centre)
        query = Query(rig, state, form.read(frame), expected, hint is not None)
        return query, propose(query)

    def _started(self, method: str) -> tuple[FrameFormat, Rig, State]:
        if self._target is None:
            raise StateError(f"{method} was called before init: call init(frame, box) first")
        return self._target
