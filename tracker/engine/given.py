"""How a box from the user or a detector sets the `State`: the first one, and corrections."""

import copy
import math

import numpy as np

from tracker.base.box import Box, box_round
from tracker.engine.compiled import teach
from tracker.engine.config import Config
from tracker.engine.decide import best_of, resemblance
from tracker.engine.firstbox import FirstBox
from tracker.engine.propose import whole_window
from tracker.engine.query import Query, look_at
from tracker.engine.rig import Rig, geometry_for, window_round
from tracker.engine.state import State, empty_memory, limits_for, moved_within, pose_of, trail_row
from tracker.engine.thumbnail import take_thumbnail
from tracker.engine.tuning import clear_score
from tracker.maths.compute.bundle import Bundle
from tracker.maths.compute.jit import f32
from tracker.maths.features.frame import Picture
from tracker.maths.features.patch import Pose, sample, sizes_apart
from tracker.maths.features.signature import sign
from tracker.maths.filters.anchor import drop_anchor
from tracker.maths.filters.path import new_path


def start(config: Config, picture: Picture, colour: bool, box: Box, old: Rig | None) -> tuple[Rig, State]:
    """Learn a new target."""
    pose, (height, width, _) = pose_of(box, 0.0), picture.shape
    geometry = geometry_for(config, pose.w, pose.h)
    patch = np.empty((3 if colour and config.sees_colour else 1, geometry.height, geometry.width), f32)
    if callable(config.features):
        sample(picture, window_round(geometry, pose), patch, 0, geometry.width)
    rig = Rig(config, geometry, patch, old)
    memory = empty_memory(rig.parts, limits_for(box, 0.0, float(width), float(height)), pose)
    memory.answer[:4], state = box, State(Bundle(memory))
    memory.notes["first_box"] = config.background
    teach((rig.bundle.address, state.memory.address, rig.samples[0].address), picture, pose, 1.0)
    memory.notes["light"] = sign(picture, pose, 0.0, memory.signature)
    _anchor_at(rig, state, picture, pose)
    if config.background:
        state.first_box = FirstBox(pose, memory.background, config.tuning)
    return rig, state


def correct(rig: Rig, state: State, picture: Picture, box: Box, age: int, in_view: bool) -> None:
    """Take on trust a box that is `age` frames old. Its appearance is learned only if it is `in_view`."""
    tuning, old, memory, (height, width, _) = rig.parts.tuning, state.pose, state.memory.parts, picture.shape
    rig.release_samples()
    box, exact = _bring_up_to_date(rig, state, picture, box, age) if age else (box, True)
    pose, last = pose_of(box, old.angle), state.back(0)[0] if state.lost_for else old
    long_lost = state.lost_for > tuning.coast
    memory.notes["lost_for"], memory.notes["first_box"] = 0, False
    query = Query(rig, state, picture, pose, True)
    match = look_at(query, pose)
    reshaped = abs(math.log(pose.w * old.h / (pose.h * old.w))) > tuning.reshaped
    unfamiliar = (
        resemblance(tuning, match.evidence) < clear_score(tuning) or match.evidence.distance > tuning.near / 2
    )
    # A box that the model agrees with teaches nothing, and a detector's jitter would blur the template.
    if taught := in_view and exact and (unfamiliar or reshaped):
        memory.notes["light"] = sign(picture, pose, 0.0, memory.signature)
        memory.notes["masked"] = False  # The background may hold this object.
        teach(query.handles(match.sample), picture, pose, tuning.correction_rate)
    else:
        take_thumbnail(picture, pose, memory.thumbnail)
    # A late box that the model does not know may lie beside the target, and an anchor would hold it there.
    if in_view and exact and not (age and unfamiliar):
        _anchor_at(rig, state, picture, pose)
    else:
        memory.check["size"], memory.check["misshapen"] = math.sqrt(pose.w * pose.h), False
    ahead = pose[:2]
    if sizes_apart(pose, last) > tuning.near or long_lost:
        memory.path[:], memory.trail[:] = new_path(pose.x, pose.y), trail_row(pose, 0.0)
    else:  # It is the same object, and goes on at the same velocity.
        right, down = pose.x - last.x, pose.y - last.y
        memory.path["x"] += right
        memory.path["y"] += down
        ahead = (memory.expected[0] + right, memory.expected[1] + down) if rig.config.lead else ahead
        # The whole trail moves too, so that the correction is not taken for motion. An untaught filter
        # will go back to its own place, so then only the size does.
        shift = np.subtract(trail_row(pose, 0.0), trail_row(state.back(0)[0], 0.0))
        memory.trail[:, 0 if taught or unfamiliar else 2 :] += shift[0 if taught or unfamiliar else 2 :]
    limits = limits_for(box, pose.angle, float(width), float(height))
    memory.pose[:], memory.expected[:], memory.answer[:4] = pose, moved_within(limits, pose, *ahead), box
    state.memory, state.distractors = Bundle(memory._replace(limits=limits)), ()


def _anchor_at(rig: Rig, state: State, picture: Picture, pose: Pose) -> None:
    """Keep a given box's picture, and the model as it is now, to come back to."""
    if not rig.config.anchored:
        return
    memory, check = state.memory.parts, state.memory.parts.check
    check["contrast"], check["spread"] = drop_anchor(picture, pose, memory.anchor)
    check["frame"], check["w"], check["h"] = memory.notes["frame"], pose.w, pose.h
    check["size"], check["belief"], check["vacant"] = math.sqrt(pose.w * pose.h), 1.0, 0.0
    check["strayed"] = check["misshapen"] = check["suspect_for"] = 0
    state.given = State(copy.deepcopy(state.memory))


def _bring_up_to_date(rig: Rig, state: State, picture: Picture, box: Box, age: int) -> tuple[Box, bool]:
    """Where the object of an old box is now, and whether that is known well enough to learn from."""
    tuning, limits = rig.parts.tuning, state.memory.parts.limits
    (now, _), (then, unbroken) = state.back(0), state.back(age)
    old = pose_of(box, now.angle)
    carried = moved_within(limits, old, old.x + now.x - then.x, old.y + now.y - then.y)
    if unbroken and sizes_apart(old, then) < tuning.near:
        zoom = math.sqrt(now.w * now.h / (then.w * then.h))
        return box_round(carried.x, carried.y, box.w * zoom, box.h * zoom), True
    # The tracker was lost or on something else, so its motion is at best the camera's. Search for the object.
    guesses: list[Pose] = [old, carried, *([] if unbroken else [old._replace(x=now.x, y=now.y)])]
    queries = [Query(rig, state, picture, guess, True) for guess in guesses]
    matches = [
        match
        for query in queries
        for match in whole_window(query, [look_at(query, query.expected)])
        if resemblance(tuning, match.evidence) > tuning.lost_below
        and not (unbroken and sizes_apart(now, match.pose) < tuning.near)
    ]
    if not matches:
        return box, math.hypot(*state.result.velocity) * age < tuning.near / 2 * math.sqrt(old.w * old.h)
    best = moved_within(limits, old, *best_of(tuning, matches)[0].pose[:2])
    return box_round(best.x, best.y, box.w, box.h), True
