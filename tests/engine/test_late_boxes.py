"""`correct` with a box that is some frames old."""

import numpy as np
import pytest

import tracker
from tests.engine.scenes import (
    BACKGROUND,
    PRESETS,
    START,
    WALK_FRAMES,
    error,
    moved,
    render,
    started,
    texture,
    zoomed,
)
from tracker.base.box import iou
from tracker.bench.datasets.load import load_dataset

PATH = [moved(START, 7 * number - 90, 0) for number in range(30)]
FRAMES = [render(box) for box in PATH]


@pytest.mark.parametrize("name", PRESETS)
@pytest.mark.parametrize("every", [1, 10])
def test_an_old_box_is_carried_on_even_past_later_corrections(name, every):
    made = started(name, FRAMES[0], moved(PATH[0], 3, 3))
    for number, frame in enumerate(FRAMES[1:], 1):
        result = made.update(frame)
        if number >= 6 and number % every == 0:
            made.correct(frame, PATH[number - 6], age=6)
            assert error(made._target.state.result, PATH[number]) < 3
    assert result.found


def test_an_old_box_takes_the_tracker_off_a_wrong_object_and_onto_the_right_one_as_it_is_now():
    decoy = moved(START, 0, 90)
    scenery = render(decoy, sprite=texture(1, 48, 40))
    frames = [render(box, background=scenery) for box in PATH[:12]]
    made = started("accurate", frames[0], decoy)
    for frame in frames[1:11]:
        made.update(frame)
    made.correct(frames[10], PATH[6], age=4)
    assert error(made._target.state.result, PATH[10]) < 2
    assert error(made.update(frames[11]), PATH[11]) < 2


def test_an_old_box_ends_a_loss():
    made = started("accurate", FRAMES[0], PATH[0], recover=False)
    assert not any(made.update(BACKGROUND).found for _ in range(15))
    for frame in FRAMES[20:25]:
        assert not made.update(frame).found
    made.correct(FRAMES[24], PATH[20], age=4)
    assert error(made.update(FRAMES[25]), PATH[25]) < 2


@pytest.mark.parametrize("age", [-1, 301, 1.5, "4", None, True])
def test_a_bad_age_changes_nothing(age):
    made = started("fast")
    with pytest.raises(tracker.TrackerError, match="age must be"):
        made.correct(WALK_FRAMES[0], moved(START, 9, 9), age=age)
    assert made.update(WALK_FRAMES[1]) == started("fast").update(WALK_FRAMES[1])


@pytest.mark.parametrize("name", ["fast", "accurate"])
@pytest.mark.parametrize("clip", ["Jumping", "Deer"])
def test_late_boxes_are_nearly_as_good_as_fresh_ones_on_real_video(otb, clip, name):
    (sequence,) = load_dataset(otb, (clip,)).sequences
    frames, truth = list(sequence.frames(range(len(sequence)))), list(map(tracker.Box._make, sequence.boxes))

    def mean_overlap(age, phase):
        """The first box is too large, so a tracker that ignored corrections would do poorly."""
        made, overlaps = started(name, frames[0], zoomed(truth[0], 1.5)), []
        for number in range(1, len(frames)):
            overlaps.append(iou(made.update(frames[number]).box, truth[number]))
            if age is not None and number >= 10 and number % 10 == phase:
                made.correct(frames[number], truth[number - age], age=np.int64(age))
        return np.mean(overlaps)

    fresh, late = (np.mean([mean_overlap(age, phase) for phase in range(10)]) for age in (0, 4))
    assert late > fresh - 0.05
    assert late > mean_overlap(None, 0) + 0.05
