"""Loading or compiling every kernel at once, so that none is compiled in the middle of a run."""

import functools
import gc
import os
import pickle
import subprocess
import sys
from contextlib import ExitStack, suppress
from typing import Any

import numpy as np

from tracker.base.box import Box
from tracker.engine import compiled
from tracker.engine.config import Config
from tracker.engine.multi.contest import limit_rooms
from tracker.engine.multi.threads import Threads, usable_cores
from tracker.engine.rig import Rig, geometry_for
from tracker.engine.state import empty_memory, limits_for
from tracker.engine.target import LiveTarget
from tracker.engine.thumbnail import take_thumbnail
from tracker.maths.compute.bundle import Bundle
from tracker.maths.compute.cache import writable_folder
from tracker.maths.compute.jit import compile_for, f32, is_cached
from tracker.maths.features.channels import extract
from tracker.maths.features.frame import FrameFormat
from tracker.maths.features.patch import Pose, sample
from tracker.maths.features.signature import likeness
from tracker.maths.filters.background import compare, learn_background
from tracker.maths.filters.histogram import STRIDE, count, quantise
from tracker.maths.filters.overview import likely_places

_FRAME, _BOX = np.random.default_rng(0).integers(0, 256, (48, 48, 3), np.uint8), Box(16.0, 16.0, 16.0, 16.0)
_HELPER = """
import logging, pickle, sys
sys.path[:] = sys.argv[2:]
logging.disable()
from tracker.engine.warmup import compile_in_turn
compile_in_turn(pickle.loads(bytes.fromhex(sys.argv[1])), 0)
"""


@functools.cache
def warm_up(config: Config) -> None:
    """Follow a target, lose it and correct it. One set of kernels serves every preset and kind of frame."""
    collecting = gc.isenabled()
    gc.disable()  # Compiling makes many objects and little garbage.
    try:
        jobs = _jobs(config)
        if not is_cached(*jobs[-1]) and writable_folder() and not getattr(sys, "frozen", False):
            _compile_on_every_core(config, len(jobs))
        target, rooms = LiveTarget(config, _FRAME, _BOX), np.ones(1)
        picture, memory = target.format.read(_FRAME), target.state.memory.parts
        limit_rooms(memory.expected[None], rooms)
        Threads(1).follow([target], picture, rooms)
        target.step(_FRAME, _BOX.center)
        target.step(_FRAME * 0)
        take_thumbnail(picture, target.state.pose, memory.thumbnail)
        # A project's checks call these from Python.
        patch, seen = target.rig.parts.features.patch, target.rig.samples[0].parts
        sample(picture, target.state.pose, patch, 0, 4)
        likeness(picture, target.state.pose, memory.signature, 1.0, seen.signature)
        quantise(patch, STRIDE, seen.bins)
        count(seen.bins, (0.0, 0.0), (0.5, 0.5), (1.0, 1.0), memory.histogram)
    finally:
        if collecting:
            gc.enable()


def _compile_on_every_core(config: Config, jobs: int) -> None:
    """numba compiles on one thread, so other processes help, and hand their work over through the cache."""
    tickets, feed = os.pipe()
    os.write(feed, bytes(range(jobs)))
    os.close(feed)
    command = [sys.executable, "-c", _HELPER, pickle.dumps(config).hex(), *map(str, sys.path)]
    with ExitStack() as stack:
        stack.callback(os.close, tickets)
        with suppress(OSError):  # Whatever a helper fails to compile is compiled here later.
            for _ in range(min(usable_cores(), jobs // 2) - 1):
                helper = subprocess.Popen(
                    command, stdin=tickets, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL
                )
                stack.enter_context(helper)
        compile_in_turn(config, tickets)


def compile_in_turn(config: Config, tickets: int) -> None:
    """Compile the jobs whose numbers come from a pipe, which other processes read too."""
    gc.disable()
    jobs = _jobs(config)
    while ticket := os.read(tickets, 1):
        compile_for(*jobs[ticket[0]])


def _jobs(config: Config) -> list[tuple[Any, ...]]:
    """Kernels with arguments of the right types. Each comes well after those that it shares work with."""
    picture, pose, handles = FrameFormat.of(_FRAME, _BOX).read(_FRAME), Pose(*_BOX), (0, 0, 0)
    patch = np.zeros((3, config.patch_side, config.patch_side), f32)
    rig = Rig(config, geometry_for(config, pose.w, pose.h), patch)
    memory = Bundle(empty_memory(rig.parts, limits_for(_BOX, 0.0, 1.0, 1.0), pose)).parts
    difference = rig.samples[0].parts.difference
    return [
        (extract, rig.parts.features),
        (likely_places, picture, pose, patch, memory.histogram, np.zeros((1, 3))),
        (likeness, picture, pose, memory.signature, 0.0, memory.signature),
        (compiled.train, handles, 0.0, (0.0, 0.0)),
        (learn_background, picture, pose, pose, difference, 0.0, memory.background),
        (compare, picture, pose, memory.background, difference),
        (compiled.locate, handles, False),
        (compiled.measure_shape, handles, picture, pose, False),
        (compiled.observe_window, handles, picture, pose, False),
        (compiled.miss, handles, 0.0, False),
        (compiled.gather_evidence, handles, picture, pose, pose),
        (compiled.teach, handles, picture, pose, 0.0),
        (compiled.follow, handles, picture, 0.0),
    ]
