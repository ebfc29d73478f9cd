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
from tracker.engine.multi.threads import usable_cores
from tracker.engine.rig import Rig, geometry_for
from tracker.engine.state import empty_memory, limits_for
from tracker.engine.steering import steer
from tracker.engine.thumbnail import take_thumbnail
from tracker.maths.compute.bundle import Bundle
from tracker.maths.compute.cache import writable_folder
from tracker.maths.compute.jit import compile_for, f32, is_cached
from tracker.maths.features.channels import extract
from tracker.maths.features.frame import FrameFormat
from tracker.maths.features.patch import Pose, sample
from tracker.maths.features.signature import likeness, sign
from tracker.maths.filters.anchor import drop_anchor, recognise
from tracker.maths.filters.appearance import describe
from tracker.maths.filters.background import compare, learn_background
from tracker.maths.filters.histogram import count, quantise
from tracker.maths.filters.overview import likely_places

_HELPER = """
import logging, os, pickle, sys
sys.path[:] = sys.argv[2:]
logging.disable()
from tracker.engine.warmup import compile_in_turn
compile_in_turn(pickle.loads(bytes.fromhex(sys.argv[1])), 0)
os._exit(0)
"""


@functools.cache
def warm_up(config: Config) -> None:
    """One set of kernels serves every preset and kind of frame."""
    collecting = gc.isenabled()
    gc.disable()  # Compiling makes many objects and little garbage.
    try:
        jobs = _jobs(config)
        if not is_cached(*jobs[-1][1:]) and writable_folder() and not getattr(sys, "frozen", False):
            _compile_on_every_core(config, len(jobs) - 1)  # The last needs all the others.
        for job in jobs:
            compile_for(*job)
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
            for _ in range(min(usable_cores(), jobs // 4) - 1):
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
    """Whether Python calls a kernel, the kernel, and arguments of the right types.

    Each comes well after those that it calls, so that no two processes compile the same.
    """
    frame, box = np.zeros((1, 1), np.uint8), Box(0.0, 0.0, 16.0, 16.0)
    picture, pose, handles, pair = FrameFormat.of(frame, box).read(frame), Pose(*box), (0, 0, 0), (0.0, 0.0)
    patch, table, line = (
        np.zeros((3, config.patch_side, config.patch_side), f32),
        np.zeros((1, 1)),
        np.zeros(1),
    )
    rig = Rig(config, geometry_for(config, pose.w, pose.h), patch)
    memory = Bundle(empty_memory(rig.parts, limits_for(box, 0.0, 1.0, 1.0), pose)).parts
    seen, features = rig.samples[0].parts, rig.parts.features
    return [
        (False, extract, features),
        (True, sample, picture, pose, patch, 0, 0),
        (True, quantise, patch, 0, seen.bins),
        (True, count, seen.bins, pair, pair, pair, memory.histogram),
        (True, sign, picture, pose, 0.0, memory.signature),
        (True, recognise, picture, pose, memory.anchor, 0.0, 0.0),
        (False, compiled.train, handles, 0.0, pair),
        (True, likely_places, picture, pose, patch, memory.histogram, table),
        (False, learn_background, picture, pose, pose, seen.difference, 0.0, memory.background),
        (False, describe, features, 0.0, 0.0, 0.0, 0.0, seen.template),
        (True, compiled.miss, handles, picture, 0.0, False),
        (False, compiled.locate, handles, False),
        (False, compare, picture, pose, memory.background, seen.difference),
        (False, compiled.measure_shape, handles, picture, pose, False),
        (False, compiled.observe_window, handles, picture, pose, False),
        (True, take_thumbnail, picture, pose, memory.thumbnail),
        (True, likeness, picture, pose, memory.signature, 0.0, memory.signature),
        (True, drop_anchor, picture, pose, memory.anchor),
        (False, steer, handles, picture, pose),
        (False, compiled.gather_evidence, handles, picture, pose, pose),
        (True, compiled.accept, handles, picture, pose, 0.0, 0),
        (True, compiled.search, handles, picture, pose, pose, False),
        (True, compiled.teach, handles, picture, pose, 0.0),
        (True, limit_rooms, table, line),
        (True, compiled.follow, handles, picture, 0.0),
        (True, compiled.follow_all, table.astype(int), picture, line, line.astype(int)),
    ]
