"""Random frames, boxes, options and calls. `test_bounds.py` runs this with numba's bounds checks on."""

import pickle

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import tracker
from tests.engine.scenes import PRESETS, texture
from tracker.maths.features import hog

SIDES = st.sampled_from([1, 2, 3, 7, 40, 97])
LENGTHS = st.sampled_from([1e-9, 0.01, 1, 2.5, 9, 30, 300, 5000])
SHARES = st.floats(0, 1)
BOXES = st.tuples(SHARES, SHARES, LENGTHS, LENGTHS)
OPTIONS = st.fixed_dictionaries(
    {},
    optional={
        "features": st.sampled_from(["grey", "hog", "hog-colour", lambda patch: patch[::3, ::2]]),
        "kernel": st.sampled_from(["linear", "gaussian", "polynomial"]),
        "padding": st.floats(0, 10),
        "learning_rate": SHARES,
        "regularization": st.sampled_from([1e-8, 1e-2, 1e4]),
        "lost_below": SHARES,
        **dict.fromkeys(["scale", "aspect", "rotation", "histogram", "recover", "paper"], st.booleans()),
    },
)
CALLS = st.tuples(
    st.sampled_from(["update"] * 5 + ["hint", "correct", "init", "inspect", "pickle"]),
    st.sampled_from(["scene"] * 4 + ["black", "noise", "wild"]),
    BOXES,
)


def make_frame(kind, height, width, depth, dtype, seed):
    rng = np.random.default_rng(seed)
    frame = np.roll(texture(0, height, width), seed, axis=1).repeat(2, axis=2)[..., :depth].astype(dtype)
    if kind != "scene":
        frame[:] = rng.integers(256, size=frame.shape) * (kind != "black")
    if kind == "wild" and dtype == np.float32:
        frame[:] = rng.choice([np.nan, np.inf, -1e30, 2e5, -2e5, 100], frame.shape)
    return np.ascontiguousarray(frame)


def test_bounds_are_checked():
    with pytest.raises(IndexError):
        hog.fhog(np.zeros((1, 16, 16), np.float32), np.zeros((31, 15), np.float32))


@settings(max_examples=300, derandomize=True, deadline=None, database=None)
@given(
    st.sampled_from(PRESETS),
    OPTIONS,
    st.tuples(SIDES, SIDES, st.sampled_from([1, 3, 4]), st.sampled_from([np.uint8, np.float32])),
    st.lists(CALLS, min_size=2, max_size=14),
)
def test_nothing_crashes_and_boxes_stay_within_limits(name, options, shape, calls):
    if name in ("fast", "accurate"):
        options.pop("paper", None)
    made, (height, width, *_) = tracker.create(name, **options), shape
    for seed, (call, kind, (across, down, w, h)) in enumerate(calls):
        frame = make_frame(kind, *shape, seed)
        if options.get("paper"):  # Its cost grows with the box.
            w, h = min(w, 30), min(h, 30)
        box = tracker.Box(across * (width - 0.5) + 0.25 - w / 2, down * (height - 0.5) + 0.25 - h / 2, w, h)
        if call in ("init", "correct") or seed == 0:
            (made.correct if call == "correct" and seed else made.init)(frame, box)
            widest, tallest = 1.001 * max(width, w), 1.001 * max(height, h)
        elif call == "inspect":
            inside = made.inspect()
            assert all(np.isfinite(part).all() for part in (inside.patch, inside.template, inside.response))
        elif call == "pickle" and not callable(options.get("features")):
            made = pickle.loads(pickle.dumps(made))
        else:
            result = made.update(frame, hint=(box.x * 3, -box.y) if call == "hint" else None)
            x, y = result.box.center
            assert -1e-6 <= x <= width + 1e-6
            assert -1e-6 <= y <= height + 1e-6
            assert 0 < result.box.w <= widest
            assert 0 < result.box.h <= tallest
            assert 0 <= result.confidence <= 1
            assert result.found == (
                result.confidence >= options.get("lost_below", 0 if options.get("paper") else 0.5)
            )
