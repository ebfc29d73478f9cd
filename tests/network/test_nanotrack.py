import copy
import multiprocessing
import os
import pickle
import shutil
from concurrent.futures import ThreadPoolExecutor

import cv2
import numpy as np
import pytest

from tracker import Box, TrackerError
from tracker.base.box import iou
from tracker.engine.network.nanotrack import SEARCH_SIDES, TEMPLATE_SIDE, Network, chance_of, points
from tracker.engine.network.weights import find_weights
from tracker.media.demo.scene import Scene

SCENE = Scene((640, 360), occluder=False)
FRAME, TARGET = SCENE.frame(0), SCENE.boxes(0)[0]
PADDING = (TARGET.w + TARGET.h) / 2
ZOOM = TEMPLATE_SIDE / np.sqrt((TARGET.w + PADDING) * (TARGET.h + PADDING))


def cut(side, x=0, y=0):
    """A patch with the target at (x, y) from its centre."""
    shift = np.add((x, y), (side - 1) / 2) - ZOOM * np.subtract(TARGET.center, 0.5)
    matrix = np.column_stack([ZOOM * np.eye(2), shift])
    patch = cv2.warpAffine(FRAME, matrix, (side, side), borderMode=cv2.BORDER_REPLICATE)
    return patch.transpose(2, 0, 1).astype(np.float32)


def boxes_at(network, x):
    return network.search(network.embed(cut(TEMPLATE_SIDE)), cut(191, x))[1]


def centred(x, y, w, h):
    return Box(x - w / 2, y - h / 2, w, h)


@pytest.fixture
def network(weights):
    return Network(weights)


@pytest.mark.parametrize("side", SEARCH_SIDES)
def test_the_best_candidate_outlines_the_target(network, side):
    scores, boxes = network.search(network.embed(cut(TEMPLATE_SIDE)), cut(side, 19, -11))
    assert (scores.shape, boxes.shape) == ((len(points(side)),), (len(points(side)), 4))
    best = scores.argmax()
    assert chance_of(scores[best]) > 0.9
    assert boxes[best, :2] == pytest.approx((19, -11), abs=4)
    assert iou(centred(*boxes[best]), centred(19, -11, ZOOM * TARGET.w, ZOOM * TARGET.h)) > 0.8


def test_scenery_scores_lower_than_the_target(network):
    template = network.embed(cut(TEMPLATE_SIDE))
    assert network.search(template, cut(191, -300))[0].max() < network.search(template, cut(191))[0].max()


def test_a_template_outlasts_later_calls(network):
    template = network.embed(cut(TEMPLATE_SIDE))
    kept = template.copy()
    network.embed(cut(TEMPLATE_SIDE, 40))
    np.testing.assert_array_equal(template, kept)


def test_copies_give_the_same_boxes(network):
    for other in (copy.deepcopy(network), pickle.loads(pickle.dumps(network))):
        np.testing.assert_array_equal(boxes_at(other, 5), boxes_at(network, 5))


def test_threads_give_the_same_boxes(network):
    with ThreadPoolExecutor(4) as pool:
        together = list(pool.map(boxes_at, [network] * 16, range(16)))
    np.testing.assert_array_equal(together, [boxes_at(network, x) for x in range(16)])


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
def test_a_forked_process_gives_the_same_boxes(network):
    here = boxes_at(network, 5)
    with multiprocessing.get_context("fork").Pool(1) as pool:
        np.testing.assert_array_equal(pool.apply_async(boxes_at, (network, 5)).get(60), here)


def test_many_targets_load_the_files_once(weights, tmp_path, monkeypatch):
    folder = tmp_path / "mine"
    folder.mkdir()
    for file in find_weights("nanotrack-v3", weights):
        shutil.copyfile(file, folder / file.name)
    first = boxes_at(Network(folder), 5)
    shutil.rmtree(folder)
    monkeypatch.delattr("tracker.engine.network.nanotrack.load")
    np.testing.assert_array_equal(boxes_at(Network(folder), 5), first)


def test_missing_files_are_refused_at_once(tmp_path):
    with pytest.raises(TrackerError, match=r"nanotrack_backbone\.onnx and nanotrack_head\.onnx"):
        Network(tmp_path)


@pytest.mark.parametrize("patch", [cut(200), cut(191)[:1], cut(191).astype(np.uint8)])
def test_a_patch_of_another_form_is_refused(weights, patch):
    with pytest.raises(TrackerError, match="a patch must be"):
        Network(weights).search(np.zeros((96, 8, 8), np.float32), patch)
