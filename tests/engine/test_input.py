"""Frames, boxes and options as users really give them."""

import numpy as np
import pytest

import tracker
from tests.engine.scenes import (
    PRESETS,
    START,
    WALK,
    WALK_FRAMES,
    boxes,
    error,
    follow,
    moved,
    render,
    started,
    texture,
)

FRAME = WALK_FRAMES[0]


def read_only(frame):
    frame = frame.copy()
    frame.setflags(write=False)
    return frame


def with_holes(frame):
    frame = frame / np.float32(255)
    frame[::37, ::41], frame[5::53, 7::59] = np.nan, np.inf
    return frame


@pytest.mark.parametrize("name", PRESETS)
@pytest.mark.parametrize(
    "change",
    [
        read_only,
        np.asfortranarray,
        lambda f: np.dstack([f, f[..., 0]]),
        lambda f: f.repeat(2, axis=1)[:, ::2],
        lambda f: f[..., ::-1].copy()[..., ::-1],
    ],
)
def test_memory_layout_and_alpha_change_nothing(name, change):
    assert follow(name, map(change, WALK_FRAMES)) == follow(name, WALK_FRAMES)


@pytest.mark.parametrize("name", PRESETS)
def test_grey_is_the_same_in_every_form(name):
    greys = [frame[..., 1].copy() for frame in WALK_FRAMES]
    results = follow(name, greys)
    assert error(results[-1], WALK[-1]) < 3
    assert follow(name, (grey[..., None] for grey in greys)) == results
    assert follow(name, (np.dstack([grey] * 3) for grey in greys)) == results


@pytest.mark.parametrize("name", PRESETS)
@pytest.mark.parametrize(
    ("change", "tolerance"),
    [
        (lambda f: f.astype(np.uint16) * 257, 0.1),
        (lambda f: f / 255, 0.1),
        (lambda f: f.astype(np.float32), 0.1),
        (lambda f: f.astype(np.int64), 0.1),
        (lambda f: f.astype(np.uint16) * 16, 0.5),
        (lambda f: (f.astype(np.uint16) * 257).astype(">u2"), 0.1),
        (lambda f: (f / 255).astype(np.float16), 0.5),
        (lambda f: f.astype(np.uint16) + 7000, 1.5),
        (lambda f: (f - 128.0) * 1e-9, 1.5),
        (lambda f: f * 1e30, 1.5),
        (with_holes, 1.5),
    ],
)
def test_any_type_and_range_tracks_like_bytes(name, change, tolerance):
    results = follow(name, map(change, WALK_FRAMES))
    np.testing.assert_allclose(boxes(results), boxes(follow(name, WALK_FRAMES)), atol=tolerance)


@pytest.mark.parametrize("name", PRESETS)
def test_frames_are_neither_changed_nor_kept(name):
    def one_buffer():
        buffer = FRAME.copy()
        for frame in WALK_FRAMES:
            buffer[:] = frame
            yield buffer
            assert np.array_equal(buffer, frame)

    assert follow(name, one_buffer()) == follow(name, WALK_FRAMES)


@pytest.mark.parametrize("kind", [tuple, list, np.array, np.float32, iter])
def test_a_box_is_any_four_numbers_and_keeps_its_fraction(kind):
    assert started("kcf", box=kind([100.5, 90, 40, 48])).update(FRAME).box.x == pytest.approx(100.5, abs=0.01)


@pytest.mark.parametrize("name", PRESETS)
@pytest.mark.parametrize(
    "box",
    [
        (5, 50, 150, 3),
        (60, 5, 2, 220),
        (90, 90, 1, 1),
        (90, 90, 0.2, 0.2),
        (-20, -20, 50, 50),
    ],
)
def test_thin_tiny_and_clipped_boxes_follow_the_picture(name, box):
    picture = texture(3, 240, 320)
    last = follow(name, (np.roll(picture, (i, i), (0, 1)) for i in range(9)), box)[-1]
    assert last.found
    assert error(last, moved(tracker.Box(*box), 8, 8)) < 3 + 0.03 * max(box[2:])


@pytest.mark.parametrize("name", PRESETS)
@pytest.mark.parametrize("box", [START, (5, 5, 500, 10), (-500, -500, 2000, 2000), (319.5, 239.5, 123, 112)])
def test_black_and_noise_frames_leave_the_box_sane(name, box):
    noise = np.random.default_rng(0).integers(0, 256, (10, *FRAME.shape), np.uint8)
    for first in (FRAME, FRAME * 0):
        results = follow(name, [first, *[FRAME * 0] * 10, *noise], box)
        assert not any(result.found for result in results[:10])
        assert {result.box for result in results[:10]} == {tuple(box)}
        assert np.isfinite(boxes(results)).all()
        assert all(0 <= result.confidence <= 1 for result in results)


@pytest.mark.parametrize("name", PRESETS)
@pytest.mark.parametrize("step", [(6, 0), (-6, 0), (0, 6), (0, -6)])
def test_a_target_that_leaves_the_picture_is_reported_lost(name, step):
    results = follow(name, (render(moved(START, step[0] * i, step[1] * i)) for i in range(45)))
    assert not results[-1].found
    assert results[-1].box.w > 20


@pytest.mark.parametrize(
    ("box", "cause"),
    [
        ((10, 10, 0, 5), r"\(10.0, 10.0, 0.0, 5.0\) is empty"),
        ((10, 10, 5, -5), "empty"),
        ((10, np.nan, 5, 5), "finite"),
        ((10, 10, np.inf, 5), "finite"),
        ((320, 10, 5, 5), "outside the 320x240 frame"),
        ((-9, 10, 9, 5), "outside"),
        ((0, 0, 1e9, 5), "limit"),
        ((1, 2, 3), r"\(x, y, w, h\) must be 4 numbers"),
        ("1234", "4 numbers"),
        (None, "4 numbers"),
    ],
)
@pytest.mark.parametrize("method", ["init", "correct"])
def test_a_bad_box_is_named_and_costs_nothing(method, box, cause):
    made = started("fast")
    with pytest.raises(ValueError, match=cause) as caught:
        getattr(made, method)(FRAME, box)
    assert isinstance(caught.value, tracker.TrackerError)
    assert made.update(WALK_FRAMES[1]) == follow("fast", WALK_FRAMES[:2])[0]


@pytest.mark.parametrize(
    ("frame", "cause"),
    [
        (None, "did reading it fail"),
        ([[1, 2]], "NumPy array, not list"),
        (np.zeros((3, 240, 320)), "channels last"),
        (np.zeros((0, 0)), "shape"),
        (np.zeros((240, 320), complex), "real numbers"),
        (np.zeros((2, 40_000), np.uint8), "limit"),
        (np.zeros((60, 80, 3), np.uint8), "from 320x240 to 80x60"),
    ],
)
def test_a_bad_frame_is_named(frame, cause):
    with pytest.raises(tracker.TrackerError, match=cause):
        started("kcf").update(frame)


@pytest.mark.parametrize(
    ("method", "arguments"), [("update", [FRAME]), ("correct", [FRAME, START]), ("inspect", [])]
)
def test_init_must_come_first(method, arguments):
    with pytest.raises(tracker.TrackerError, match=f"{method} was called before init"):
        getattr(tracker.create(), method)(*arguments)


@pytest.mark.parametrize(
    ("name", "options", "cause"),
    [
        ("csrt", {}, "no tracker 'csrt'"),
        ("kcf", {"sigma": 1}, "no option 'sigma'"),
        ("kcf", {"patch_side": 64}, "no option 'patch_side'"),
        ("kcf:padding", {}, "option=value"),
        ("kcf:padding=-1", {}, "padding must be"),
        ("kcf", {"learning_rate": 1.5}, "learning_rate must be"),
        ("kcf", {"regularization": 0}, "regularization must be"),
        ("kcf", {"lost_below": np.nan}, "lost_below must be"),
        ("kcf", {"recover": "no"}, "recover must be"),
        ("kcf", {"kernel": "rbf"}, "kernel must be"),
        ("kcf", {"features": 3}, "features must be"),
        ("kcf", {"backend": "numpy"}, "backend must be"),
        ("fast", {"paper": True}, "paper=True is for"),
    ],
)
def test_bad_options_are_refused_by_name(name, options, cause):
    with pytest.raises(ValueError, match=cause):
        tracker.create(name, **options)


@pytest.mark.parametrize(
    "options",
    [
        {"features": lambda patch: patch.ravel()},
        {"features": lambda patch: patch * np.nan},
        {"features": lambda patch: None},
        {"kernel": lambda x, z: 1.0},
    ],
)
def test_a_users_function_that_returns_nonsense_is_named(options):
    with pytest.raises(tracker.TrackerError, match=f"the {next(iter(options))} function must return"):
        started("kcf", **options)
