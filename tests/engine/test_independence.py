"""The same input gives the same boxes: after init, in copies, in threads and in other processes."""

import copy
import gc
import multiprocessing
import pickle
import sys
import tracemalloc
from concurrent.futures import ThreadPoolExecutor
from itertools import cycle, islice
from pathlib import Path

import pytest

from tests.engine.scenes import BACKGROUND, PRESETS, START, WALK_FRAMES, follow, moved, render, started

ROOT = Path(__file__).parents[2]
EVENTFUL = WALK_FRAMES + [BACKGROUND] * 6 + [render(moved(START, 130, 60))] * 14


@pytest.mark.parametrize("name", [*PRESETS, "kcf:paper=true"])
def test_a_second_init_equals_a_fresh_tracker(name):
    made = started(name, BACKGROUND[:100, :150, 0], (10, 20, 70, 25))
    made.update(BACKGROUND[:100, :150, 1] * 0)
    made.init(EVENTFUL[0], START)
    assert [made.update(frame) for frame in EVENTFUL[1:]] == follow(name, EVENTFUL)


@pytest.mark.parametrize("name", [*PRESETS, "fast:backend=scipy"])
@pytest.mark.parametrize("duplicate", [copy.deepcopy, lambda made: pickle.loads(pickle.dumps(made))])
@pytest.mark.parametrize("when", [1, 10, 23])
def test_a_copy_gives_the_same_next_results(name, duplicate, when):
    made = started(name)
    for frame in EVENTFUL[1:when]:
        made.update(frame)
    twin = duplicate(made)
    expected = [made.update(frame) for frame in EVENTFUL[when:]]
    del made
    gc.collect()
    assert [twin.update(frame) for frame in EVENTFUL[when:]] == expected


def test_threads_give_the_results_of_one():
    with ThreadPoolExecutor(4) as pool:
        together = list(pool.map(lambda name: follow(name, EVENTFUL), PRESETS * 3))
    assert together == [follow(name, EVENTFUL) for name in PRESETS] * 3


@pytest.mark.parametrize("method", sorted({"fork", "spawn"} & set(multiprocessing.get_all_start_methods())))
def test_other_processes_give_the_same_results(method):
    expected = [follow(name, EVENTFUL) for name in PRESETS]
    with multiprocessing.get_context(method).Pool(1) as pool:
        assert pool.starmap_async(follow, [(name, EVENTFUL) for name in PRESETS]).get(600) == expected


@pytest.mark.parametrize("name", ["kcf", "accurate"])
def test_nothing_piles_up_over_frames_or_trackers(name):
    def work():
        made = started(name)
        for frame in islice(cycle(EVENTFUL), 400):
            made.update(frame)
        for size in range(10, 40):
            started(name, box=(50, 50, size, 30))
        gc.collect()
        sys._clear_type_cache()  # It keeps up to 4,096 of the attribute names that numba looks up.
        return tracemalloc.get_traced_memory()[0]

    work()
    tracemalloc.start()
    try:
        before, after = work(), work()
    finally:
        tracemalloc.stop()
    assert after - before < 30_000
