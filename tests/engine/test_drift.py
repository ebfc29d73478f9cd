"""Over a long run the box keeps its size, and the given box's picture brings it back."""

from dataclasses import replace

import cv2
import numpy as np
import pytest

import tracker
from tests.engine.scenes import BACKGROUND, SCALING, START, error, follow, moved, render, started, texture
from tracker.base.box import box_round
from tracker.engine.presets import configure

FLOOR = cv2.rectangle(np.full((240, 320, 3), 110, np.uint8), (25, 25), (295, 215), (225, 225, 225), -1)


def mouse(x, y, heading):
    """A dark body with a head and a tail, on a light floor between grey walls."""
    frame, centre = FLOOR.copy(), complex(x, y)

    def at(along):
        point = 16 * (centre + along * np.exp(1j * heading))
        return round(point.real), round(point.imag)

    cv2.line(frame, at(-18), at(-50), (130, 130, 130), 2, cv2.LINE_AA, 4)
    cv2.ellipse(
        frame, at(-3), (19 * 16, 11 * 16), np.degrees(heading), 0, 360, (20, 20, 20), -1, cv2.LINE_AA, 4
    )
    return cv2.circle(frame, at(16), 6 * 16, (20, 20, 20), -1, cv2.LINE_AA, 4)


def unanchored(name):
    return tracker.Tracker(replace(configure(name, {}), anchored=False))


@pytest.mark.parametrize("name", SCALING)
def test_an_animal_that_turns_between_walls_keeps_its_box(name):
    times = np.arange(3000) / 40
    path = 160 + 120 * np.sin(times) + 1j * (120 + 82 * np.sin(1.37 * times + 0.3))
    poses = list(zip(path.real, path.imag, np.angle(np.gradient(path)), strict=True))

    def last_zooms(subject):
        subject.init(mouse(*poses[0]), box_round(*poses[0][:2], 48, 48))
        boxes = [subject.update(mouse(*pose)).box for pose in poses[1:]]
        return np.sqrt([box.w * box.h for box in boxes[-300:]]) / 48, boxes[-1]

    zooms, last = last_zooms(tracker.create(name))
    assert 0.75 < zooms.min() < zooms.max() < 1.33
    assert last.center == pytest.approx(poses[-1][:2], abs=8)
    assert abs(np.log(last_zooms(unanchored(name))[0])).max() > np.log(1.33)


@pytest.mark.parametrize("name", SCALING)
def test_a_lost_animal_is_known_again_at_another_heading(name):
    frames = [mouse(100, 100, 0)] * 5 + [FLOOR] * 20 + [mouse(210, 150, 1.9)] * 6
    last = follow(name, frames, box_round(100, 100, 46, 26))[-1]
    assert last.found
    assert last.box.center == pytest.approx((210, 150), abs=4)
    assert last.box.h > last.box.w


@pytest.mark.parametrize("name", SCALING)
@pytest.mark.parametrize("side", [7.0, 220.0])
def test_a_collapsed_or_swollen_box_is_lost_and_the_target_is_sought_as_given(name, side):
    frames = [mouse(130 + number / 2, 120, 0) for number in range(60)]
    made = started(name, frames[0], box_round(130, 120, 44, 44))
    target = made._target
    given, anchor = target.state.given, target.state.memory.parts.anchor
    check = target.state.memory.parts.check.copy()
    # A drift of a thousand frames is put in at once: all is learned from the wrong box but the anchor.
    made.init(frames[0], box_round(126, 120, side, side) if side < 44 else box_round(200, 120, side, side))
    state = made._target.state
    state.given, state.memory.parts.check[:] = given, check
    state.memory = type(state.memory)(state.memory.parts._replace(anchor=anchor))
    results = [made.update(frame) for frame in frames[1:]]
    assert not any(result.found and not 22 < result.box.w < 88 for result in results[5:])
    assert results[-1].found
    assert results[-1].box == pytest.approx(box_round(159.5, 120, 44, 44), abs=6)


def fading_into(sprite, count):
    """The target walks off, and slowly comes to look like something else."""
    first = texture(1, 48, 40)
    for number in range(count):
        share = number / (count - 1)
        box = moved(START, 120 * share, 0)
        yield box, (first * (1 - share) + sprite * share).astype(np.uint8)


@pytest.mark.parametrize("name", SCALING)
@pytest.mark.parametrize("gap", [0, 3])
def test_the_given_picture_in_its_own_place_wins_only_over_a_broken_track(name, gap):
    other = texture(9, 48, 40)
    frames = [render(box, sprite=sprite) for box, sprite in fading_into(other, 90)]
    far, away = moved(START, 120, 0), frames[-1]
    frames += [BACKGROUND] * gap + [away] * 60 + [render(START, background=away)] * 2
    assert error(follow(name, frames)[-1], START if gap else far) < 6


@pytest.mark.parametrize("name", ["kcf", *SCALING])
def test_a_camera_that_steers_at_a_lost_target_comes_to_rest(name):
    scene, corner = cv2.resize(texture(3, 400, 600), None, fx=3, fy=3) // 3 + 70, np.array([700.0, 450.0])

    def shot(*boxes):
        left, top = corner.round().astype(int)
        return render(*boxes, background=scene[top : top + 240, left : left + 320])

    made, corners = started(name, shot(START)), []
    for _ in range(100):
        result = made.update(shot())
        assert not result.found
        corner += 0.1 * np.subtract(result.expected, (160, 120))
        corners.append(corner.copy())
    assert corners[-1] == pytest.approx(corners[-20], abs=3)
    assert np.hypot(*(corners[-1] - (700, 450))) < 100


def test_two_ids_stay_apart_on_animals_that_turn_head_to_tail():
    def pair(number):
        angles = number / 25, number / 25 - 1.15
        places = [(160 + 45 * np.cos(a), 120 + 45 * np.sin(a), a + np.pi / 2) for a in angles]
        return np.minimum(*(mouse(*place) for place in places)), places

    many, (frame, places) = tracker.MultiTracker(threads=1), pair(0)
    for x, y, _ in places:
        many.add(frame, box_round(x, y, 44, 44))
    for number in range(1, 800):
        frame, places = pair(number)
        for result, (x, y, _) in zip(many.update(frame).values(), places, strict=True):
            assert result.box.center == pytest.approx((x, y), abs=20)
