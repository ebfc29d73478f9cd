import contextlib
import itertools
import os
import socket
import subprocess
import sys
import time
import tracemalloc
from types import SimpleNamespace

import numpy as np
import pytest

from tests.bench.clips import (
    BLOB,
    STILL,
    read_summary,
    run_command,
    square_boxes,
    square_frames,
    write_boxes,
    write_otb,
)
from tracker import Box, Result, TrackerError
from tracker.base.errors import InputError
from tracker.bench.datasets.load import load_dataset
from tracker.bench.run.contenders import Contender
from tracker.bench.run.evaluation import evaluate
from tracker.bench.run.trace import follow

FIRST = Box(20, 30, 12, 12)


def boxes_of(evaluation):
    assert not evaluation.failures
    return {
        (spec, name): [trace.boxes.tolist() for trace in traces]
        for spec, sequences in evaluation.traces.items()
        for name, traces in sequences.items()
    }


def follow_scripted(monkeypatch, update, frames, **options):
    monkeypatch.setattr(
        Contender, "create", lambda self: SimpleNamespace(init=lambda frame, box: None, update=update)
    )
    monkeypatch.setattr("tracker.bench.run.trace._warmed_up", set())
    return follow(Contender("mine:Scripted"), frames, lambda width, height: FIRST, **options)


def test_every_form_of_answer_is_read_and_a_loss_holds_the_last_box(monkeypatch):
    box = (1, 2, 3, 4)
    hits = [box, np.array(box), (True, box), Result(Box(*box), 1, True)]
    misses = [
        None,
        (False, (0, 0, 0, 0)),
        (False, None),
        (0, 0, 0, 0),
        [np.nan] * 4,
        Result(Box(*box), 0, False),
    ]
    answers = iter([None, *hits, *misses])  # the first goes to the warm-up
    trace = follow_scripted(monkeypatch, lambda frame: next(answers), square_frames(11))
    assert trace.boxes.tolist() == [list(FIRST)] + [list(box)] * 10
    assert trace.found.tolist() == [True] * 5 + [False] * 6
    with pytest.raises(InputError, match=r"update returned \(1, 2, 3\)"):
        follow_scripted(monkeypatch, lambda frame: (1, 2, 3), square_frames(2))


@pytest.mark.parametrize("form", [tuple, list, np.array])
@pytest.mark.parametrize(
    ("second", "found"),
    [(0.9, True), (0.0, True), (np.array([-3.0]), True), (None, True), (True, True), (np.False_, False)],
)
def test_a_box_may_come_before_a_score_or_a_flag(monkeypatch, form, second, found):
    trace = follow_scripted(monkeypatch, lambda frame: (form([1, 2, 3, 4]), second), square_frames(2))
    assert (trace.boxes[1].tolist(), trace.found[1]) == ([1, 2, 3, 4] if found else list(FIRST), found)


@pytest.mark.parametrize(
    "answer", [(np.ones(4), np.ones(4)), (np.ones(2), np.ones(2)), (np.ones((2, 4)), 0.9), (3.0, 4.0)]
)
def test_a_pair_that_is_not_plainly_one_box_is_refused(monkeypatch, answer):
    with pytest.raises(InputError, match=r"update returned .*: expected .*\(box, score\)"):
        follow_scripted(monkeypatch, lambda frame: answer, square_frames(2))


def test_decoding_and_warm_up_stay_off_the_clock(monkeypatch):
    spent, costs = [], itertools.chain([1000], itertools.repeat(1))

    def slow_frames():
        for frame in square_frames(4):
            spent.append(100)
            yield frame

    trace = follow_scripted(
        monkeypatch, lambda frame: spent.append(next(costs)), slow_frames(), clock=lambda: sum(spent)
    )
    assert trace.seconds.tolist() == [0, 1, 1, 1]


def test_frames_are_streamed(tmp_path, monkeypatch):
    # Reading the source takes memory too, which could hide the frames'.
    monkeypatch.setattr("tracker.bench.run.evaluation.code_digest", lambda contender: "")
    peaks = []
    for count in (20, 20, 200):
        dataset = load_dataset(write_otb(tmp_path / str(len(peaks)), count, size=(400, 300)))
        tracemalloc.start()
        evaluate(dataset, [STILL], "four-way", dataset.path / "runs")
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    assert peaks[2] - peaks[1] < 3 * 400 * 300 * 3


@pytest.mark.parametrize("protocol", ["ope", "tre", "sre", "four-way"])
def test_every_run_gets_the_frames_that_it_is_scored_on(clips, tmp_path, no_plots, protocol):
    assert (
        run_command("bench", clips, "--tracker", BLOB, "--protocol", protocol, "--out", tmp_path / "a") == 0
    )
    assert run_command("score", clips, tmp_path / "a", "--protocol", protocol, "--out", tmp_path / "b") == 0
    (run,), (scored,) = (read_summary(tmp_path / name)["trackers"].values() for name in "ab")
    assert run["auc"] == scored["auc"] == pytest.approx(20 / 21)
    assert run["fps"] == pytest.approx(scored["fps"], rel=0.01)


def test_two_jobs_give_the_boxes_of_one_and_each_has_one_thread(clips, tmp_path):
    specs = ["kcf", BLOB, "tests.bench.subjects:ThreadCounter"]
    one, two = (
        boxes_of(evaluate(load_dataset(clips), specs, "four-way", tmp_path / str(n), jobs=n)) for n in (1, 2)
    )
    assert one == two
    assert one[specs[2], "One"][0][1][0] == 1


@pytest.fixture(scope="module")
def cluster():
    distributed = pytest.importorskip("distributed")
    options = {
        "n_workers": 1,
        "threads_per_worker": 1,
        "host": "127.0.0.1",
        "dashboard_address": "127.0.0.1:0",
    }
    with distributed.LocalCluster(**options) as cluster:
        yield cluster


def test_a_dask_cluster_gives_the_boxes_of_one_job(clips, tmp_path, cluster):
    dataset, specs, before = load_dataset(clips), ["kcf", BLOB], cluster.scheduler.n_tasks
    alone = evaluate(dataset, specs, "ope", tmp_path / "alone")
    spread = evaluate(dataset, specs, "ope", tmp_path / "dask", scheduler=cluster.scheduler_address)
    assert cluster.scheduler.n_tasks >= before + 6
    assert boxes_of(spread) == boxes_of(alone)


def test_a_dask_worker_that_loaded_older_code_is_refused(clips, tmp_path, cluster, monkeypatch):
    monkeypatch.syspath_prepend(tmp_path)
    causes = []
    for offset in (0, 10):
        (tmp_path / "edited.py").write_text(
            f"from tests.bench.subjects import Blob\nBlob.version = {offset}\n"
        )
        with contextlib.chdir(tmp_path):
            evaluation = evaluate(
                load_dataset(clips), ["edited:Blob"], "ope", tmp_path, scheduler=cluster.scheduler_address
            )
        causes.append([failure.cause for failure in evaluation.failures])
    assert causes[0] == []
    assert ["restart it" in cause for cause in causes[1]] == [True] * 3


def test_a_scheduler_that_does_not_answer_is_named(clips, tmp_path, monkeypatch):
    pytest.importorskip("distributed")
    monkeypatch.setattr("tracker.bench.run.workers._CONNECT_SECONDS", 0.2)
    with socket.socket() as silent:
        silent.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{silent.getsockname()[1]}"
        with pytest.raises(TrackerError, match=f"cannot reach the Dask scheduler at {address}"):
            evaluate(load_dataset(clips), [BLOB], "ope", tmp_path, scheduler=address)


def test_a_worker_that_dies_gives_one_clear_error(clips, tmp_path):
    with pytest.raises(TrackerError, match="worker process died"):
        evaluate(load_dataset(clips), ["tests.bench.subjects:Crashing"], "ope", tmp_path, jobs=2)


def test_a_killed_run_resumes_to_the_same_scores(clips, tmp_path, no_plots):
    spec = f"{BLOB}:offset=2.5,pause=0.004"
    arguments = ["bench", clips, "--tracker", spec, "--protocol", "four-way", "--out"]
    command = [sys.executable, "-m", "tracker", *arguments, tmp_path / "killed", "--jobs", "2"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as process:
        while process.poll() is None and len(list(tmp_path.glob("killed/runs/*.npz"))) < 2:
            time.sleep(0.005)
        process.kill()
        process.communicate(timeout=60)  # returns once the workers, which share the pipe, have ended too
    kept = list(tmp_path.glob("killed/runs/*.npz"))
    assert 2 <= len(kept) < 12
    kept[0].write_bytes(kept[0].read_bytes()[:100])
    assert run_command(*arguments, tmp_path / "killed") == run_command(*arguments, tmp_path / "whole") == 0
    resumed, whole = read_summary(tmp_path / "killed"), read_summary(tmp_path / "whole")
    assert resumed["reused_runs"] == len(kept) - 1
    assert resumed["trackers"][spec]["curves"] == whole["trackers"][spec]["curves"]


def test_a_stale_result_is_never_reused(clips, tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(tmp_path)
    (tmp_path / "stale_part.py").write_text("OFFSET = 0\n")
    (tmp_path / "stale_main.py").write_text(
        "from tests.bench.subjects import Blob\n"
        "def make(pause=0):\n    import stale_part\n    return Blob(stale_part.OFFSET, pause)\n"
    )

    def reused(spec="stale_main:make"):
        return evaluate(load_dataset(clips), [spec], "ope", tmp_path / "runs").reused

    assert (reused(), reused()) == (0, 3)
    assert reused("stale_main:make:pause=0.0") == 0
    for name in ("stale_main.py", "stale_part.py"):
        (tmp_path / name).write_text((tmp_path / name).read_text() + "CHANGED = 1\n")
        assert reused() == 0
    image = clips / "One" / "img" / "0005.bmp"
    before = image.stat()
    image.write_bytes(image.with_stem("0006").read_bytes())
    os.utime(image, ns=(before.st_atime_ns, before.st_mtime_ns))
    assert reused() == 2
    write_boxes(clips / "Two" / "groundtruth_rect.txt", square_boxes(30) + 2)
    assert reused() == 2


@pytest.mark.parametrize(
    ("spec", "cause"),
    [
        ("nothing", "unknown tracker 'nothing'"),
        ("no_such_module:Class", "cannot load no_such_module:Class"),
        ("tests.bench.subjects:Missing", "has no attribute 'Missing'"),
        (f"{BLOB}:speed=2", "unexpected keyword argument 'speed'"),
        ("builtins:dict", "needs the methods init"),
        ("dlib:size=2", "takes no options"),
        ("kcf:kernel", "option=value"),
    ],
)
def test_a_bad_tracker_is_refused_before_anything_runs(clips, tmp_path, spec, cause):
    with pytest.raises(InputError, match=cause):
        evaluate(load_dataset(clips), [BLOB, spec], "ope", tmp_path / "runs")
    assert not (tmp_path / "runs").exists()
