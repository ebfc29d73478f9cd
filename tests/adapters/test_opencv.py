"""Scripts written for cv2's trackers, run with cv2 and with the adapter in its place."""

import cv2
import numpy as np
import pytest

import tracker
from tracker.adapters import opencv
from tracker.base.box import Box, iou
from tracker.media.demo.scene import Scene

contrib = pytest.mark.skipif(not hasattr(cv2, "legacy"), reason="needs an OpenCV contrib wheel")
libraries = pytest.mark.parametrize(
    "library",
    [pytest.param(opencv, id="ours"), pytest.param(cv2, id="cv2", marks=[pytest.mark.peers, contrib])],
)


def whole(box):
    return tuple(round(value) for value in box)


@libraries
@pytest.mark.parametrize(
    "make",
    [
        lambda library: library.TrackerKCF_create(),
        lambda library: library.TrackerKCF.create(),
        lambda library: library.TrackerCSRT_create(),
        lambda library: library.TrackerCSRT.create(),
    ],
    ids=["TrackerKCF_create", "TrackerKCF.create", "TrackerCSRT_create", "TrackerCSRT.create"],
)
def test_one_script_runs_on_either_library(library, make, frames, truth):
    follower = make(library)
    assert follower.init(image=frames[0], boundingBox=whole(truth[0])) is None
    for frame, expected in zip(frames[1:20], truth[1:20], strict=True):
        ok, box = follower.update(frame)
        assert ok is True
        assert type(box) is tuple
        assert [type(value) for value in box] == [int] * 4
        assert iou(Box(*box), expected) > 0.5


@libraries
def test_a_lost_target_is_false_and_zeros(library, frames, truth):
    follower = library.TrackerKCF_create()
    follower.init(frames[0], whole(truth[0]))
    assert follower.update(frames[1])[0]
    for _ in range(5):
        outcome = follower.update(np.zeros_like(frames[0]))
    assert outcome == (False, (0, 0, 0, 0))


@libraries
def test_kcf_keeps_its_box_inside_the_frame(library, frames, truth):
    x, y, w, h = whole(truth[0])
    frame = np.ascontiguousarray(frames[0][:, x + 8 :])
    follower = library.TrackerKCF_create()
    follower.init(frame, (-8, y, w, h))
    ok, box = follower.update(frame)
    assert ok
    assert box[0] == 0
    assert box[2] == pytest.approx(w - 8, abs=2)


@libraries
@pytest.mark.parametrize("name", ["KCF", "CSRT"])
def test_legacy_trackers_give_a_flag_and_floats(library, name, frames, truth):
    follower = getattr(library.legacy, f"Tracker{name}_create")()
    assert follower.update(frames[0]) == (False, (0.0, 0.0, 0.0, 0.0))
    assert follower.init(frames[0], tuple(truth[0])) is True
    ok, box = follower.update(frames[1])
    assert ok is True
    assert type(box) is tuple
    assert [type(value) for value in box] == [float] * 4
    assert iou(Box(*box), truth[1]) > 0.7


@libraries
def test_legacy_multi_tracker(library):
    scene = Scene((640, 360), targets=2, occluder=False)
    many = library.legacy.MultiTracker_create()
    assert len(many.getObjects()) == 0
    for box in scene.boxes(0):
        assert many.add(library.legacy.TrackerKCF_create(), scene.frame(0), tuple(box)) is True
    np.testing.assert_allclose(many.getObjects(), scene.boxes(0))

    for index in range(1, 15):
        ok, boxes = many.update(scene.frame(index))
        assert ok is True
    assert (boxes.shape, boxes.dtype) == ((2, 4), np.float64)
    assert all(iou(Box(*box), true) > 0.5 for box, true in zip(boxes, scene.boxes(14), strict=True))
    np.testing.assert_array_equal(many.getObjects(), boxes)

    covered = scene.frame(14)
    covered[:, 320:] = 0
    for _ in range(5):
        ok, boxes = many.update(covered)
    assert ok is False
    assert boxes[0].all()
    assert not boxes[1].any()


@pytest.mark.peers
@contrib
def test_the_multi_tracker_takes_both_libraries_trackers(frames, truth):
    many = opencv.MultiTracker_create()
    for follower in (cv2.legacy.TrackerMOSSE_create(), cv2.TrackerKCF_create(), opencv.TrackerCSRT_create()):
        assert many.add(follower, frames[0], whole(truth[0]))
    ok, boxes = many.update(frames[1])
    assert ok
    assert [iou(Box(*box), truth[1]) > 0.6 for box in boxes] == [True] * 3


@pytest.mark.parametrize(("make", "preset"), [(opencv.TrackerKCF, "fast"), (opencv.TrackerCSRT, "accurate")])
def test_the_boxes_and_scores_are_the_presets(make, preset, frames, truth):
    follower, native = make(learning_rate=0.1), tracker.create(preset, learning_rate=0.1)
    assert follower.getTrackingScore() == -1
    follower.init(frames[0], truth[0])
    native.init(frames[0], truth[0])
    for frame in frames[1:10]:
        result = native.update(frame)
        assert Box(*follower.update(frame)[1]).xyxy == whole(result.box.xyxy)
        assert follower.getTrackingScore() == result.confidence


@libraries
@pytest.mark.parametrize("name", ["KCF", "CSRT"])
def test_parameter_objects_are_ignored_with_a_warning(library, name, frames, truth):
    parameters = getattr(library, f"Tracker{name}_Params")()
    setattr(parameters, {"KCF": "detect_thresh", "CSRT": "psr_threshold"}[name], 2.0)
    with pytest.warns(UserWarning, match="parameters are ignored"):
        follower = getattr(opencv, f"Tracker{name}_create")(parameters)
    follower.init(frames[0], truth[0])
    assert follower.update(frames[1])[0]


@libraries
@pytest.mark.parametrize("prefix", ["TrackerKCF_", "TRACKER_KCF_"])
def test_the_descriptors_have_their_names_and_values(library, prefix):
    assert [getattr(library, prefix + name) for name in ("GRAY", "CN", "CUSTOM")] == [1, 2, 4]


@libraries
@pytest.mark.parametrize("name", ["KCF", "CSRT"])
def test_a_umat_gives_the_boxes_of_its_array(library, name, frames, truth):
    def outcomes(convert):
        one, many = getattr(library, f"Tracker{name}_create")(), library.legacy.MultiTracker_create()
        first, *rest = map(convert, frames[:4])
        one.init(first, whole(truth[0]))
        many.add(getattr(library.legacy, f"Tracker{name}_create")(), first, whole(truth[0]))
        return [(one.update(image), many.update(image)[1].tolist()) for image in rest]

    assert outcomes(cv2.UMat) == outcomes(np.asarray)


def test_the_factories_need_nothing_of_contrib(monkeypatch, frames, truth):
    for name in [name for name in dir(cv2) if name.startswith(("Tracker", "legacy"))]:
        monkeypatch.delattr(cv2, name)
    for follower in (
        opencv.TrackerKCF_create(),
        opencv.TrackerCSRT_create(),
        opencv.legacy.TrackerKCF_create(),
    ):
        follower.init(frames[0], truth[0])
        assert iou(Box(*follower.update(frames[1])[1]), truth[1]) > 0.8


def test_bad_calls_name_their_cause(frames):
    with pytest.raises(tracker.TrackerError, match="init"):
        opencv.TrackerKCF_create().update(frames[0])
    many = opencv.MultiTracker()
    with pytest.raises(ValueError, match="empty"):
        many.add(opencv.TrackerKCF_create(), frames[0], (0, 0, 0, 0))
    assert many.getObjects().shape == (0, 4)
