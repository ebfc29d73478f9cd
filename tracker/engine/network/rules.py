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
    score_gain: float
    rival: float
    unanimity: float
    likeness_gain: float
    outside: float  # The share of the box that is past the picture's edge.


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

    agreement: float  # As a quick running mean,
    usual_agreement: float  # and as a slow one.
    odds_gain: float  # Of the network's latest sighting, by the first rule.
    score_gain: float
    rival: float
    unanimity_alone: float  # Its gain while the filter is lost, and else 0.
    settled: float  # From 0 to 1, how long ago a search last moved the network.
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
    choice: Rule[ChoiceSigns]
    trust: Rule[TrustSigns]


FITTED = Rules(
    Rule(SightingSigns(2.9, 1.9, 0.11, -0.3, 3.6, 0.3, -6.5), -4.3),
    Rule(ChoiceSigns(1.2, 1.0, 0.43, -3.0, -1.8, -10.0, -0.5), 2.1),
    Rule(TrustSigns(6.0, -2.5, 0.2, 0.1, -0.3, 3.8, 2.0, 0.3, -5.0), -1.0),
)
