"""`paper=True` against `tracker.reference`, which is CSK and KCF in plain NumPy."""

import numpy as np
import pytest

import tracker
from tests.engine.scenes import START, WALK_FRAMES, boxes, follow, moved, render, started, texture
from tracker import Box, reference
from tracker.bench.datasets.load import load_dataset

ON_PIXELS = {
    "cell": 1,
    "kernel": lambda x, z: reference.gaussian_correlation(x, z, sigma=0.2),
    "learning_rate": 0.075,
}
# The papers' parameters, where they differ from KCF's on fHOG.
OPTIONS = {
    "kcf": {},
    "dcf": {"kernel": reference.linear_correlation},
    "kcf:kernel=polynomial": {"kernel": reference.polynomial_correlation},
    "kcf:features=grey": ON_PIXELS | {"features": lambda grey: grey - grey.mean()},
    "csk": ON_PIXELS
    | {"features": lambda grey: grey - 0.5, "padding": 1.0, "label_sigma": 1 / 16, "regularization": 1e-2},
}


def agreed_boxes(frames, box, name="kcf"):
    """The reference's boxes, once it is checked that the compiled tracker gives the same."""
    plain = reference.Tracker(**OPTIONS[name])
    plain.init(frames[0], box)
    expected = boxes([plain.update(frame) for frame in frames[1:]])
    np.testing.assert_allclose(boxes(follow(name, frames, box, paper=True)), expected, atol=1e-6, rtol=0)
    return expected


@pytest.mark.parametrize("box", [START, Box(11, 150, 33, 27), Box(60, 50, 110, 101)])
@pytest.mark.parametrize("name", OPTIONS)
def test_boxes_equal_those_of_the_reference(name, box):
    truth = [moved(box, 3.1 * i, round(8 * np.sin(i / 3)) + 0.1 * (i > 0)) for i in range(16)]
    frames = [render(at, sprite=texture(1, box.h, box.w)) for at in truth]
    np.testing.assert_allclose(agreed_boxes(frames, box, name), truth[1:], atol=8)


@pytest.mark.parametrize(
    "box", [(100.3, 90.7, 40.6, 47.5), (118, 110, 3, 9), (-30, -9, 44, 40), (0, 0, 320, 240)]
)
def test_they_agree_on_odd_boxes(box):
    agreed_boxes(WALK_FRAMES[:6], box)


def test_they_agree_on_a_target_that_leaves_the_frame():
    scene = texture(2, 120, 400)
    found = agreed_boxes([scene[:, 8 * i : 8 * i + 160] for i in range(12)], Box(30, 40, 40, 40))
    assert min(found[:, 0] + found[:, 2] / 2) == 0


@pytest.mark.parametrize(
    "convert",
    [
        lambda frame: frame[..., 1],
        lambda frame: np.dstack([frame, frame[..., 0]]),
        lambda frame: frame / 255,
        lambda frame: frame.astype("u2") * 16,
        lambda frame: frame[..., 0] / 1e4 - 40,
        lambda frame: np.where(frame > 230, np.nan, frame / 255),
    ],
    ids=["grey", "BGRA", "float", "12 bits", "thermal", "NaN"],
)
def test_they_agree_on_every_kind_of_frame(convert):
    found = agreed_boxes([convert(frame) for frame in WALK_FRAMES[:10]], START)
    assert found[-1, 0] - START.x == pytest.approx(2.3 * 9, abs=4)


@pytest.mark.parametrize("name", ["Crossing", "Freeman1", "MotorRolling"], ids=["colour", "grey", "halved"])
def test_they_agree_on_real_footage(otb, name):
    (sequence,) = load_dataset(otb / name).sequences
    found = agreed_boxes(list(sequence.frames(range(30))), sequence.boxes[0])
    assert np.ptp(found, axis=0).max() > 8


def test_the_papers_trackers_never_give_up():
    results = follow("kcf", [render(START), np.zeros_like(render())], paper=True)
    assert results[0].found
    assert results[0].confidence < 0.1


def test_the_degree_is_the_polynomial_kernels():
    def cubic(x, z):
        return reference.polynomial_correlation(x, z, 3)

    def response(**options):
        made = started("kcf", **options)
        made.update(WALK_FRAMES[1])
        return made.inspect().response

    np.testing.assert_allclose(response(kernel="polynomial", degree=3), response(kernel=cubic), atol=2e-3)
    assert abs(response(kernel="polynomial") - response(kernel=cubic)).max() > 5e-3
    with pytest.raises(ValueError, match="degree must be a whole number"):
        tracker.create("kcf", degree=2.5)


def test_the_inspected_alpha_and_template_give_the_response():
    seen = started("kcf").inspect()
    k = reference.gaussian_correlation(seen.template, seen.template, 0.5)
    response = np.fft.ifft2(np.fft.fft2(k) * np.fft.fft2(seen.filter)).real
    np.testing.assert_allclose(response, seen.response, atol=2e-3)


def test_the_inspected_filter_of_accurate_lies_in_the_box():
    power = np.square(started("accurate").inspect().filter).sum(axis=2)
    assert power[9:23, 9:23].sum() > 0.8 * power.sum()
