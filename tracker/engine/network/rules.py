"""The signs by which the `neural` preset judges its two trackers, and the weight of each.

`python -m benchmarks.fit_neural` fits the weights. A likeness is the logarithm of how like the marked box's
colours another box's are. A gain is the amount by which a sign is above its usual value for this target.
"""

from dataclasses import dataclass
from typing import Generic, NamedTuple, TypeVar

Signs = TypeVar("Signs", bound=tuple[float, ...])


class SightingSigns(NamedTuple):
    """Is a box of the network's on the target?"""

    agreement: float  # Its overlap with the filter's box, times the filter's confidence.
    resemblance: float  # How much the filter's best match there looks like what the filter has learned.
    score_gain: float  # This and the next two are as in `Sighting`.
    rival: float
    unanimity: float
    likeness_gain: float
    outside: float  # The share of the box that is past the picture's edge, beyond the mark's own.


class MoveSigns(NamedTuple):
    """Is the box that a search has found better than the network's own? Each sign is its lead."""

    agreement: float
    resemblance: float
    score: float
    rival: float
    unanimity: float
    likeness: float
    outside: float
    strayed: float  # The distance from where the network last had no doubt, as a logarithm.


class ChoiceSigns(NamedTuple):
    """Is the filter's box better than the network's?"""

    likeness: float  # Of the filter's box.
    likeness_lead: float  # Over the network's box, as a running mean.
    rival: float  # The network's, as a running mean.
    stretch: float  # How far the filter's shape is from the mark's, as a logarithm.
    growth_lead: float  # The logarithm of the filter's size over the network's.
    outside: float  # Of the filter's box.
    dissent: float  # The network's belief while the two are apart, and else 0.


class TrustSigns(NamedTuple):
    """Is the box that is reported on the target?"""

    agreement: float  # As a quick running mean.
    split: float  # Its slow running mean while the two are apart, and else 0. It is high if they just parted.
    belief: float  # The network's: a running mean of the first rule's log odds.
    rival: float
    unanimity_alone: float  # Its gain while the filter is lost, and else 0.
    settled: float  # From 0 to 1, how long ago a search last moved the network.
    strayed: float
    likeness_gain: float
    outside: float


@dataclass(frozen=True)
class Rule(Generic[Signs]):
    """A logistic rule."""

    weights: Signs
    bias: float

    def odds(self, signs: Signs) -> float:
        """The log odds that the answer to the signs' question is yes."""
        return self.bias + sum(weight * sign for weight, sign in zip(self.weights, signs, strict=True))


class Rules(NamedTuple):
    """One rule for each question."""

    sighting: Rule[SightingSigns]
    move: Rule[MoveSigns]
    choice: Rule[ChoiceSigns]
    trust: Rule[TrustSigns]


FITTED = Rules(
    sighting=Rule(
        weights=SightingSigns(
            agreement=4.66,
            resemblance=-0.1,
            score_gain=0.06,
            rival=-0.21,
            unanimity=5.28,
            likeness_gain=0.56,
            outside=-9.99,
        ),
        bias=-4.18,
    ),
    move=Rule(
        weights=MoveSigns(
            agreement=3.09,
            resemblance=0.72,
            score=0.26,
            rival=-0.14,
            unanimity=4.48,
            likeness=0.87,
            outside=-9.63,
            strayed=-2.02,
        ),
        bias=-0.17,
    ),
    choice=Rule(
        weights=ChoiceSigns(
            likeness=1.35,
            likeness_lead=1.05,
            rival=0.48,
            stretch=-3.05,
            growth_lead=-1.19,
            outside=-9.62,
            dissent=-0.22,
        ),
        bias=2.05,
    ),
    trust=Rule(
        weights=TrustSigns(
            agreement=2.96,
            split=-1.82,
            belief=0.0,
            rival=-0.23,
            unanimity_alone=3.66,
            settled=1.02,
            strayed=-1.06,
            likeness_gain=0.54,
            outside=-14.16,
        ),
        bias=0.5,
    ),
)
