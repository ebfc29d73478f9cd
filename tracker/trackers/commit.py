"""The last part of the frame step: learn and move. Also how a user's box sets the `State`."""

import math

import numpy as np

from tracker.box import Box
from tracker.compute.bundle import Bundle
from tracker.compute.jit import f32
from tracker.features.frame import Picture
from tracker.features.patch import sample, sizes_apart
from tracker.filters.path import coast, new_path, shift_path
from tracker.model.config import Config
from tracker.model.kernels import LEARN_ALL, learn, teach
from tracker.model.layout import layout_for, window_round
from tracker.model.memory import empty_memory
from tracker.model.rig import Rig
from tracker.trackers.decide import Candidate, Decision, Phase
from tracker.trackers.loss import Loss
from tracker.trackers.motion import Motion
from tracker.trackers.opening import Opening
from tracker.trackers.outline import Outline
from tracker.trackers.query import Query, look_at
from tracker.trackers.result import Result
from tracker.trackers.snapshot import Snapshot
from tracker.trackers.state import State


def commit(query: Query, candidates: list[Candidate], decision: Decision) -> Result:
    """Carry out a decision."""
    rig, state = query.rig, query.state
    motion, tuning, (phase, chosen, confidence, lesson) = state.motion, rig.parts.tuning, decision
    if chosen:
        _follow(query, chosen, lesson)
        state.loss, centre = None, motion.box.center
    else:
        state.loss = state.loss or Loss(motion.pose, rig.parts.layout, (motion.width, motion.height))
        state.loss.advance(candidates, tuning)
        centre, fade = motion.ahead, 1.0 if state.loss.age < tuning.coast else tuning.coast_fade
        motion.ahead, motion.velocity = coast(state.memory.parts.path, fade)
    state.phase = phase
    return Result(
        motion.box, confidence, chosen is not None, motion.velocity, centre, math.degrees(motion.pose.angle)
    )


def _follow(query: Query, chosen: Candidate, lesson: int) -> None:
    rig, state, picture, _, _ = query
    motion, memory, tuning, pose = state.motion, state.memory, rig.parts.tuning, chosen.pose
    assert chosen.sample
    if chosen.scenery is not None:
        plate, seen = memory.parts.plate, chosen.sample.parts.change
        plate.colours[:], plate.known[:], plate.lattice[:] = chosen.scenery, 1, seen.lattice
    if chosen.teach:
        teach(rig.handle, memory.handle, chosen.sample.handle, picture, pose, chosen.teach)
    if state.opening and (chosen.teach or state.opening.is_over(pose)):
        state.opening = None
    if _has_jumped(query, chosen):
        memory.parts.path[:] = new_path(pose.x, pose.y)
    w, h, angle, motion.ahead, motion.velocity = learn(
        rig.handle, memory.handle, chosen.sample.handle, picture, pose, lesson
    )
    motion.move(pose.x, pose.y, w, h, angle)
    if state.outline:
        state.outline.advance(chosen, motion, memory.parts.usual["lasting"][0], tuning)
    state.snapshot.life -= 1
    if state.snapshot.life <= 0 and lesson == LEARN_ALL and not state.loss:
        state.snapshot = Snapshot(picture, motion.pose)


def _has_jumped(query: Query, chosen: Candidate) -> bool:
    """Whether the way from the last place to this one says nothing about the target's velocity."""
    state, tuning = query.state, query.rig.parts.tuning
    if not state.loss:
        far = sizes_apart(state.motion.pose, chosen.pose) if query.hinted else chosen.distance
        return far > tuning.jump
    return (
        state.loss.age > tuning.coast
        or sizes_apart(chosen.pose, query.expected) > tuning.near
        or query.hinted
    )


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
    state = State(Bundle(empty_memory(rig.parts, pose)), motion, Snapshot(picture, pose))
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


def correct(rig: Rig, state: State, picture: Picture, box: Box) -> None:
    """Take a box on trust, and keep what has been learned."""
    tuning, old, memory = rig.parts.tuning, state.motion, state.memory
    motion = Motion(box, old.width, old.height, old.pose.angle)
    pose = motion.pose
    rig.release_samples()
    match = look_at(Query(rig, state, picture, pose, True), pose)
    reshaped = abs(math.log(pose.w * old.pose.h / (pose.h * old.pose.w))) > tuning.reshaped
    # A box that the model agrees with teaches nothing, and a detector's jitter would blur the template.
    if match.score < tuning.above(tuning.clear_margin) or match.distance > tuning.near / 2 or reshaped:
        memory.parts.plate.lattice["step_x"] = 0  # The plate may hold this object, so `teach` starts anew.
        teach(rig.handle, memory.handle, rig.take_sample().handle, picture, pose, tuning.correction_rate)
        if state.outline:
            state.outline = Outline(rig.config, picture, pose)
    if state.loss or sizes_apart(pose, old.pose) > tuning.near:
        memory.parts.path[:] = new_path(pose.x, pose.y)
    else:  # It is the same object, and goes on at the same velocity.
        right, down = pose.x - old.pose.x, pose.y - old.pose.y
        shift_path(memory.parts.path, right, down)
        motion.ahead, motion.velocity = (old.ahead[0] + right, old.ahead[1] + down), old.velocity
    if state.outline:
        state.outline.fit_to_pose()
    state.motion, state.snapshot = motion, Snapshot(picture, pose)
    state.phase, state.loss, state.opening = Phase.FOLLOWING, None, None
