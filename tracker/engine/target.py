"""One started target: it checks the user's input, and runs the frame step on it."""

import math
from collections.abc import Iterable
from numbers import Integral

import numpy as np

from tracker.base.box import BoxLike, as_box, as_numbers, check_overlap
from tracker.base.errors import InputError
from tracker.base.limits import MAX_AGE
from tracker.engine.commit import commit
from tracker.engine.compiled import FOLLOWED, UNDECIDED, UNMATCHED, Handles, follow, miss
from tracker.engine.config import Config
from tracker.engine.decide import decide
from tracker.engine.given import correct, start
from tracker.engine.propose import first_candidate, is_sought, propose, wants_more
from tracker.engine.query import Query
from tracker.engine.result import Inspection, Result
from tracker.engine.rig import Rig
from tracker.engine.state import moved_within
from tracker.maths.compute.fourier import unpack
from tracker.maths.features.channels import as_image
from tracker.maths.features.frame import FrameFormat, Picture
from tracker.maths.features.patch import Pose


class LiveTarget:
    """The video's `format`, the `rig` of buffers, and the `state`."""

    def __init__(
        self, config: Config, frame: np.ndarray, box: BoxLike, old: "LiveTarget | None" = None
    ) -> None:
        """The FFT plans of an `old` target, which is not used again, are taken over."""
        box = as_box(box)
        self.format = FrameFormat.of(frame, box)
        picture = self.format.read(frame)
        rig, self.state = start(config, picture, self.format.colour, box, old.rig if old else None)
        self.rig: Rig = rig

    @property
    def handles(self) -> Handles:
        """What `follow` takes."""
        return self.rig.bundle.address, self.state.memory.address, self.rig.samples[0].address

    @property
    def result(self) -> Result:
        """The answer for the latest frame."""
        return self.state.result

    def step(self, frame: np.ndarray, hint: Iterable[float] | None = None) -> Result:
        """One frame. If the match is clear, it is one compiled call."""
        picture = self.format.read(frame)
        outcome = UNDECIDED if hint is not None else follow(self.handles, picture, math.inf)
        if outcome == UNMATCHED and not is_sought(self.state):
            self.give_up(picture)
        elif outcome != FOLLOWED:
            query = self.query(picture, hint)
            first = first_candidate(query)
            further = wants_more(query, first)
            candidates = propose(query, first, further)
            commit(query, candidates, decide(self.rig.parts.tuning, candidates), further)
        return self.state.result

    def give_up(self, picture: Picture) -> None:
        """End a frame in which `follow` found no match, with no further search."""
        miss(self.handles, picture, self.rig.samples[0].parts.match["score"].item(), False)

    def query(self, picture: Picture, hint: Iterable[float] | None = None) -> Query:
        """What to ask of the next frame."""
        memory = self.state.memory.parts
        expected = Pose(*memory.expected.tolist())
        if hint is not None:
            expected = moved_within(memory.limits, expected, *as_numbers(hint, 2, "the hint (x, y)"))
        return Query(self.rig, self.state, picture, expected, hint is not None)

    def correct(self, frame: np.ndarray, box: BoxLike, age: int, *, in_view: bool = True) -> None:
        """As in `Tracker`. Unless the target is `in_view`, its appearance is not learned."""
        box, picture = as_box(box), self.format.read(frame)
        check_overlap(box, self.format.width, self.format.height)
        correct(self.rig, self.state, picture, box, as_age(age), in_view)

    def inspect(self) -> Inspection:
        """As in `Tracker`."""
        parts, memory = self.rig.parts, self.state.memory.parts
        template = unpack(memory.filter, *self.rig.fourier.shape)
        grid = template.shape[:2]
        response = np.fft.fftshift(parts.response.reshape(grid))
        alpha = np.fft.fftshift(np.fft.ifft2(memory.alpha.reshape(grid)).real)
        solution = template.copy() if parts.constrained else alpha
        return Inspection(as_image(parts.features.patch), template, response, solution)


def as_age(age: object) -> int:
    """Read the number of frames by which a box is late."""
    if not isinstance(age, Integral) or isinstance(age, bool) or not 0 <= int(age) <= MAX_AGE:
        raise InputError(f"age must be a whole number of frames from 0 to {MAX_AGE}, not {age!r}")
    return int(age)
