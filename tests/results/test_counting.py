"""Each crossing of a line counts once, by its direction."""

import numpy as np
import pytest

from tracker import TrackerError
from tracker.base.box import box_round
from tracker.results.measuring.calibration import Calibration
from tracker.results.measuring.lines import Line, Tally, totals_in_words


def counts(line, path, frames=None, doubted=()):
    """By direction, the count and how much of it is in doubt, for a target of 20 pixels."""
    tally = Tally([Line.parse(f"gate={line}")])
    for frame, (x, y) in zip(frames or range(len(path)), path, strict=True):
        tally.add(frame, 1, "car", box_round(x, y, 20, 20), frame in doubted)
    table = tally.table("clip")
    rows = zip(*(table[name].tolist() for name in ("direction", "count", "doubted")), strict=True)
    return {direction: (count, doubt) for direction, count, doubt in rows if count}


@pytest.mark.parametrize("ends", [slice(None), slice(None, None, -1)])
@pytest.mark.parametrize(
    ("line", "path", "direction"),
    [
        (["100,0", "110,200"], [(50, 90), (150, 60)], "right"),
        (["100,0", "110,200"], [(150, 60), (50, 90)], "left"),
        (["0,100", "200,80"], [(60, 20), (90, 150)], "down"),
        (["0,100", "200,80"], [(90, 150), (60, 20)], "up"),
    ],
)
def test_the_direction_does_not_depend_on_how_the_line_was_drawn(line, path, direction, ends):
    assert counts(",".join(line[ends]), path) == {direction: (1, 0)}


def test_a_target_that_wavers_counts_once_and_one_that_really_turns_back_counts_both_ways():
    waver = [(100 + 4 * np.sin(step), 50) for step in range(40)]
    assert counts("100,0,100,200", [(40, 50), *waver, (160, 50)]) == {"right": (1, 0)}
    assert counts("100,0,100,200", [(40, 50), *waver, (40, 50)]) == {}
    assert counts("100,0,100,200", [(40, 50), (130, 50), (40, 50)]) == {"left": (1, 0), "right": (1, 0)}


def test_passing_beyond_the_end_of_a_line_or_while_long_away_is_no_crossing():
    assert counts("100,0,100,40", [(40, 50), (160, 50)]) == {}
    assert counts("100,0,100,200", [(40, 50), (160, 50)], frames=[0, 90]) == {}


def test_a_crossing_in_doubt_or_in_a_loss_is_counted_and_flagged():
    assert counts("100,0,100,200", [(40, 50), (160, 50)], doubted=[1]) == {"right": (1, 1)}
    assert counts("100,0,100,200", [(40, 50), (160, 50)], frames=[0, 9]) == {"right": (1, 1)}


def test_the_totals_are_said_by_label():
    tally = Tally([Line.parse("gate=100,0,100,200")])
    for id, label in enumerate(["car", "van", "car"]):
        for frame, x in enumerate((40, 160)):
            tally.add(frame, id, label, box_round(x, 50, 20, 20), doubt=label == "van")
    assert list(totals_in_words(tally.table("clip"))) == [
        "Across gate: 0 left and 3 right (2 'car', 1 'van'), with 1 in doubt."
    ]


@pytest.mark.parametrize(
    ("lines", "cause"),
    [
        (["a=1,2,3"], "NAME=X1"),
        (["a=5,5,5,5"], "a pixel apart"),
        (["=0,0,9,9"], "name"),
        (["a=0,0,9,9"] * 2, "same"),
    ],
)
def test_a_bad_line_is_refused(lines, cause):
    with pytest.raises(TrackerError, match=cause):
        Calibration.parse(lines=lines)
