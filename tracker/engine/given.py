"""How a box from the user or a detector sets the `State`: the first one, and corrections."""

import math

import numpy as np

from tracker.base.box import Box, box_round
from tracker.engine.config import Config
from tracker.engine.decide import Phase
from tracker.engine.kernels import teach
from tracker.engine.layout import layout_for, window_round
from tracker.engine.memory import empty_memory
from tracker.engine.motion import Motion
from tracker.engine.opening import Opening
from tracker.engine.outline import Outline
from tracker.engine.propose import whole_window
from tracker.engine.query import Query, look_at
from tracker.engine.rig import Rig
from tracker.engine.snapshot import Snapshot
from tracker.engine.state import State
from tracker.engine.trail import Trail
from tracker.maths.compute.bundle import Bundle
from tracker.maths.compute.jit import f32
from tracker.maths.features.frame import Picture
from tracker.maths.features.patch import Pose, sample, sizes_apart
from tracker.maths.filters.path import new_path, shift_path

_SIZE_JITTER = 0.04  # Of a side. The tracker's own size wavers this much, so a late box does not follow that.


def start(
    config: Config, picture: Picture, colour: bool, box: Box, previous: Rig | None
) -> tuple[Rig, State]:
    """Learn a new target."""
    motion = Motion(box, picture.shape[1], picture.shape[0])
    pose = motion.pose
    layout = layout_for(config, pose.w, pose.h)
    patch = np.empty((3 if colour and config.sees_colour else 1, layout.height, layout.width), f32)
    sample(picture, window_round(layout, pose), patch, 0, layout.width)
    rig = Rig(config, layout, patch, previous)
    state = State(Bundle(empty_memory(rig.parts, pose)), motion, Trail(pose), Snapshot(picture, pose))
    first = rig.take_sample()
    teach(rig.handle, state.memory.handle, first.handle, picture, pose, 1.0)
    inside = rig.parts.constraint.box
    if config.scenery and not (
        config.histogram and first.parts.odds @ inside > config.tuning.filled * inside.sum()
    ):
        state.opening = Opening(pose, state.memory.parts.plate)
    if config.network:
        state.outline = Outline(config, picture, pose)
    return rig, state


def correct(rig: Rig, state: State, picture: Picture, box: Box, age: int, in_view: bool) -> None:
    """Take on trust a box that is `age` frames old. Its look is learned only if it is `in_view`."""
    tuning, old, memory = rig.parts.tuning, state.motion, state.memory
    rig.release_samples()
    box, exact = _bring_up_to_date(rig, state, picture, box, age) if age else (box, True)
    motion = old.moved_to(box)
    pose, last = motion.pose, state.trail.last if state.loss else old.pose
    match = look_at(Query(rig, state, picture, pose, True), pose)
    reshaped = abs(math.log(pose.w * old.pose.h / (pose.h * old.pose.w))) > tuning.reshaped
    unfamiliar = match.score < tuning.above(tuning.clear_margin) or match.distance > tuning.near / 2
    # A box that the model agrees with teaches nothing, and a detector's jitter would blur the template.
    if taught := in_view and exact and (unfamiliar or reshaped):
        memory.parts.plate.lattice["step_x"] = 0  # The plate may hold this object, so `teach` starts anew.
        teach(rig.handle, memory.handle, rig.take_sample().handle, picture, pose, tuning.correction_rate)
        if state.outline:
            state.outline = Outline(rig.config, picture, pose)
    if sizes_apart(pose, last) > tuning.near or (state.loss and state.loss.age > tuning.coast):
        memory.parts.path[:], state.trail = new_path(pose.x, pose.y), Trail(pose)
    else:  # It is the same object, and goes on at the same velocity.
        right, down = pose.x - last.x, pose.y - last.y
        shift_path(memory.parts.path, right, down)
        motion.ahead, motion.velocity = (old.ahead[0] + right, old.ahead[1] + down), old.velocity
        # Untaught, the filter will go back to its own place, and that step is not the target's motion.
        state.trail.last = pose if taught or unfamiliar else Pose(*state.trail.last[:2], *pose[2:])
    if state.outline:
        state.outline.fit_to_pose()
    state.motion, state.snapshot = motion, Snapshot(picture, pose)
    state.phase, state.loss, state.opening = Phase.FOLLOWING, None, None


def _bring_up_to_date(rig: Rig, state: State, picture: Picture, box: Box, age: int) -> tuple[Box, bool]:
    """Where the object of an old box is now, and whether that is known well enough to learn from."""
    tuning, motion, now = rig.parts.tuning, state.motion, state.trail.last
    (then, unbroken), old = state.trail.back(age), motion.moved_to(box).pose
    x, y = motion.inside(old.x + now.x - then.x, old.y + now.y - then.y)
    if unbroken and sizes_apart(old, then) < tuning.near:
        growth = math.log(now.w * now.h / (then.w * then.h)) / 2
        zoom = math.exp(math.copysign(max(abs(growth) - _SIZE_JITTER, 0.0), growth))
        return box_round(x, y, box.w * zoom, box.h * zoom), True
    # The tracker was lost or on something else, so its motion is at best the camera's. Search for the object.
    guesses = [old, old._replace(x=x, y=y), *([] if unbroken else [old._replace(x=now.x, y=now.y)])]
    queries = [Query(rig, state, picture, guess, True) for guess in guesses]
    matches = [
        match
        for query in queries
        for match in whole_window(query, [look_at(query, query.expected)])
        if match.score > tuning.above(tuning.near_margin)
        and not (unbroken and sizes_apart(now, match.pose) < tuning.near)
    ]
    if not matches:
        return box, math.hypot(*motion.velocity) * age < tuning.near / 2 * math.sqrt(old.w * old.h)
    best = max(matches, key=lambda match: match.score - tuning.leap_margin * match.distance).pose
    return box_round(*motion.inside(best.x, best.y), box.w, box.h), True
