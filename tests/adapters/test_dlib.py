"""A script written for dlib's tracker, run with dlib and with the adapter in its place."""

import numpy as np
import pytest

import tracker
from tracker.adapters import _conventions
from tracker.adapters import dlib as ours
from tracker.base.box import Box, iou


@pytest.fixture
def dlib():
    return pytest.importorskip("dlib", reason="needs dlib")


@pytest.fixture(params=["ours", pytest.param("dlib", marks=pytest.mark.peers)])
def library(request):
    return ours if request.param == "ours" else request.getfixturevalue("dlib")


@pytest.fixture(scope="module")
def images(frames):
    return [np.ascontiguousarray(frame[..., ::-1]) for frame in frames]


def corners(box):
    return box.x, box.y, box.x + box.w - 1, box.y + box.h - 1


def position(follower):
    rect = follower.get_position()
    return Box(rect.left(), rect.top(), rect.width(), rect.height())


@pytest.mark.parametrize("grey", [False, True], ids=["rgb", "grey"])
def test_one_script_runs_on_either_library(library, grey, images, truth):
    images = [image[..., 1].copy() for image in images] if grey else images
    left, top, right, bottom = map(round, corners(truth[0]))
    follower = library.correlation_tracker()
    assert follower.start_track(images[0], library.rectangle(left, top, right, bottom)) is None
    assert follower.get_position() == library.drectangle(left, top, right, bottom)
    for image, expected in zip(images[1:], truth[1:], strict=True):
        score = follower.update(image)
        assert type(score) is float
        assert score >= 7
        assert iou(position(follower), expected) > 0.6

    noise = np.random.default_rng(0).integers(0, 256, images[0].shape, np.uint8)
    assert follower.update(noise) < 7


def test_a_guess_moves_the_search(library, images, truth):
    follower = library.correlation_tracker()
    follower.start_track(images[0], library.drectangle(*corners(truth[0])))
    moved = truth[0]._replace(x=truth[0].x + 200)
    guess = library.drectangle(*corners(moved._replace(x=moved.x + 4)))
    follower.update(np.roll(images[0], 200, axis=1), guess)
    assert iou(position(follower), moved) > 0.85


def test_rgb_images_give_the_boxes_of_bgr_frames(frames, images, truth):
    box = Box(*map(round, truth[0]))
    follower, native = ours.correlation_tracker(), tracker.create("fast")
    follower.start_track(images[0], ours.rectangle(*corners(box)))
    native.init(frames[0], box)
    for image, frame in zip(images[1:15], frames[1:15], strict=True):
        follower.update(image)
        assert position(follower) == pytest.approx(native.update(frame).box, abs=1e-9)


@pytest.mark.peers
def test_positions_are_dlibs_own_where_it_is_installed(dlib, images):
    follower = ours.correlation_tracker()
    follower.start_track(images[0], dlib.rectangle(10, 20, 50, 80))
    assert type(follower.get_position()) is dlib.drectangle


@pytest.mark.peers
@pytest.mark.parametrize(
    ("kind", "sides"),
    [
        ("rectangle", (50, 50, 89, 90)),
        ("rectangle", (5, 5, 5, 5)),
        ("rectangle", (5, 5, 4, 9)),
        ("drectangle", (-3.5, 1.25, 40.25, 9.0)),
        ("drectangle", (5, 5, 4.5, 5)),
    ],
)
def test_the_stand_in_rectangles_measure_as_dlibs_do(dlib, kind, sides):
    real, stand_in = getattr(dlib, kind)(*sides), getattr(_conventions, kind)(*sides)
    for method in ("left", "top", "right", "bottom", "width", "height", "area", "is_empty"):
        assert getattr(stand_in, method)() == getattr(real, method)()
    assert stand_in.center() == (real.center().x, real.center().y)


def test_bad_calls_name_their_cause(images):
    follower = ours.correlation_tracker()
    for call in (follower.get_position, lambda: follower.update(images[0])):
        with pytest.raises(tracker.TrackerError, match="start_track"):
            call()
    with pytest.raises(ValueError, match=r"left, top, right, bottom.*empty"):
        follower.start_track(images[0], ours.rectangle(100, 100, 40, 40))
    with pytest.raises(ValueError, match="expected a rectangle"):
        follower.start_track(images[0], (100, 100, 40, 40))
