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
    outside: float  # The share of the box that is past the picture's edge.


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
    Rule(SightingSigns(4.09, 0.58, 0.06, -0.22, 5.51, 0.45, -3.33), -4.91),
    Rule(MoveSigns(1.37, 2.51, 0.0, -0.11, 7.2, 1.49, -11.17, -1.62), -0.82),
    Rule(ChoiceSigns(0.86, 2.7, 0.45, -2.34, -2.05, -15.18, -0.88), 1.78),
    Rule(TrustSigns(1.36, -3.24, 0.08, -0.19, 4.81, 1.87, -1.41, 0.65, -7.28), 0.53),
)
