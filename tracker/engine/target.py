"""One started target: it checks the user's input, and hands it to the frame step."""

from collections.abc import Iterable
from numbers import Integral

import numpy as np

from tracker.base.box import BoxLike, as_box, as_numbers, check_overlap
from tracker.base.errors import InputError
from tracker.base.limits import MAX_AGE
from tracker.engine.config import Config
from tracker.engine.given import correct, start
from tracker.engine.query import Query
from tracker.engine.result import Inspection
from tracker.engine.rig import Rig
from tracker.engine.state import State
from tracker.maths.compute.fourier import unpack
from tracker.maths.features.channels import as_image
from tracker.maths.features.frame import FrameFormat


class Target:
    """The video's `format`, the `rig` of buffers, and the `state`."""

    rig: Rig
    state: State

    def __init__(
        self, config: Config, frame: np.ndarray, box: BoxLike, previous: "Target | None" = None
    ) -> None:
        """The FFT plans of `previous`, which is not used again, are taken over."""
        box = as_box(box)
        self.format = FrameFormat.of(frame, box)
        picture, rig = self.format.read(frame), previous.rig if previous else None
        self.rig, self.state = start(config, picture, self.format.colour, box, rig)

    def query(self, frame: np.ndarray, hint: Iterable[float] | None = None) -> Query:
        """What to ask of the next frame."""
        centre = None if hint is None else as_numbers(hint, 2, "the hint (x, y)")
        expected = self.state.motion.expected(self.rig.parts.tuning.lead, centre)
        return Query(self.rig, self.state, self.format.read(frame), expected, hint is not None)

    def correct(self, frame: np.ndarray, box: BoxLike, age: int, *, in_view: bool = True) -> None:
        """As in `Tracker`. Unless the target is `in_view`, its look is not learned."""
        box, picture = as_box(box), self.format.read(frame)
        check_overlap(box, self.format.width, self.format.height)
        correct(self.rig, self.state, picture, box, as_age(age), in_view)

    def inspect(self) -> Inspection:
        """As in `Tracker`."""
        template = unpack(self.state.memory.parts.template, *self.rig.fourier.shape)
        response = np.fft.fftshift(self.rig.parts.response.reshape(template.shape[:2]))
        return Inspection(as_image(self.rig.parts.features.patch), template, response)


def as_age(age: object) -> int:
    """Read the number of frames by which a box is late."""
    if not isinstance(age, Integral) or isinstance(age, bool) or not 0 <= int(age) <= MAX_AGE:
        raise InputError(f"age must be a whole number of frames from 0 to {MAX_AGE}, not {age!r}")
    return int(age)
