"""Small studies of cost on generated frames. Each gives a table of ratios taken in one run."""

import math
import mmap
import subprocess
import sys
import tempfile
import time
import tracemalloc
from collections.abc import Callable, Iterable
from contextlib import suppress
from functools import partial
from itertools import product
from pathlib import Path
from statistics import median
from typing import Any

import click
import numpy as np

import tracker
from tracker.base.box import Box, iou
from tracker.base.errors import DependencyError
from tracker.base.opencv import cv2
from tracker.bench.report.scores import RIGHT_OVERLAP
from tracker.bench.report.tables import NOTHING, Rows, as_columns
from tracker.bench.run.fingerprint import cpu_name
from tracker.bench.run.peers import create_peer
from tracker.bench.run.protocols import KEY_INTERVAL
from tracker.bench.run.workers import one_thread
from tracker.engine.spec import PRESET_NAMES
from tracker.media.demo.scene import Scene
from tracker.media.encoding import write_video
from tracker.media.sources import open_source
from tracker.results.answers import Mark
from tracker.results.outputs import OutputPlan
from tracker.runs.pipeline import Pipeline

_SD, _HD, _4K = (854, 480), (1920, 1080), (3840, 2160)
_NOISE = 8
_BLOCK = 20
_IMPORTS = "import numpy, scipy.fft, pyfftw, numba, cv2"
_FIRST_RESULT = """
import sys, numpy, tracker
frame = numpy.random.default_rng(0).integers(0, 256, (480, 854, 3), numpy.uint8)
subject = tracker.create(sys.argv[1])
subject.init(frame, (400, 200, 80, 100))
subject.update(frame)
"""


def _timed(call: Callable[..., Any], *arguments: object) -> tuple[float, Any]:
    start = time.perf_counter()
    value = call(*arguments)
    return time.perf_counter() - start, value


def _started(spec: str, frame: np.ndarray, box: Box) -> tracker.Tracker:
    """A tracker on its first frame."""
    subject = tracker.create(spec)
    subject.init(frame, box)
    return subject


@one_thread()
def resolution(specs: list[str], frames: int = 240) -> Rows:
    """The median frame at 4K against 480p. The 480p picture is the top-left corner of the 4K one."""
    scene = Scene(_SD, length=frames, occluder=False)
    rows = [["Tracker", "480p (ms)", "4K (ms)", "4K over 480p"]]
    for spec in specs:
        canvases = [cv2.resize(scene.frame(0), size) for size in (_SD, _4K)]
        canvases[1][: _SD[1], : _SD[0]] = canvases[0]
        subjects = [_started(spec, canvas, scene.boxes(0)[0]) for canvas in canvases]
        seconds: list[list[float]] = [[], []]
        for index, frame in enumerate(scene):
            for size in (index % 2, 1 - index % 2):  # whichever goes second finds the code in the cache
                canvases[size][: _SD[1], : _SD[0]] = frame
                seconds[size].append(_timed(subjects[size].update, canvases[size])[0])
        small, large = map(median, seconds)
        rows.append([spec, f"{small * 1e3:.3f}", f"{large * 1e3:.3f}", f"{large / small:.2f}x"])
    return rows


@one_thread()
def endurance(specs: list[str], frames: int = 10_000) -> Rows:
    """A still target under fresh noise: how far its box strays, and memory gained after the first tenth."""
    scene = Scene((320, 240), occluder=False)
    still, (box,) = scene.frame(0), scene.boxes(0)
    noise = np.empty(still.shape, np.int16)
    rows = [
        ["Tracker", "Frames", "Lost", "Centre (px)", "Any edge (px)", "Allocated (KiB)", "Resident (KiB)"]
    ]
    for spec in specs:
        cv2.setRNGSeed(0)
        subject = _started(spec, still, box)
        lost, center, edge, before = 0, 0.0, 0.0, (0, 0)
        tracemalloc.start()
        try:
            for index in range(frames):
                cv2.randn(noise, np.zeros(3), np.full(3, float(_NOISE)))
                result = subject.update(cv2.add(still, noise, dtype=cv2.CV_8U))
                lost += not result.found
                center = max(center, math.dist(result.box.center, box.center))
                edge = max(edge, *(abs(a - b) for a, b in zip(result.box.xyxy, box.xyxy, strict=True)))
                if index == frames // 10:
                    before = _memory()
            gains = [
                f"{(now - then) / 1024:+.0f}" if now else NOTHING
                for now, then in zip(_memory(), before, strict=True)
            ]
        finally:
            tracemalloc.stop()
        rows.append([spec, f"{frames:,}", str(lost), f"{center:.2f}", f"{edge:.2f}", *gains])
    return rows


def _memory() -> tuple[int, int]:
    """Bytes that Python and NumPy hold, and bytes resident, which only Linux tells."""
    resident = 0
    with suppress(OSError):
        resident = int(Path("/proc/self/statm").read_text().split()[1]) * mmap.PAGESIZE
    return tracemalloc.get_traced_memory()[0], resident


@one_thread()
def many(specs: list[str], frames: int = 120, targets: int = 20) -> Rows:
    """Moving targets at 1080p. One is kept if it is found with an overlap above 0.5 in every frame."""
    scene = Scene(_HD, targets=targets, occluder=False)
    first, boxes = scene.frame(0), scene.boxes(0)
    groups = {
        (spec, threads): _start_ours(spec, threads, first, boxes) for spec in specs for threads in (1, 2)
    }
    with suppress(DependencyError):
        groups["opencv-csrt", 1] = _start_csrt(first, boxes)
    seconds = dict.fromkeys(groups, 0.0)
    answers: dict[tuple[str, int], list[list[tuple[bool, Any]]]] = {key: [] for key in groups}
    # Turns of a few frames share out the machine's noise, and leave each its own caches.
    for start in range(1, frames + 1, _BLOCK):
        block = [scene.frame(index) for index in range(start, min(start + _BLOCK, frames + 1))]
        for (key, update), frame in product(groups.items(), block):
            elapsed, answer = _timed(update, frame)
            seconds[key] += elapsed
            answers[key].append(answer)
    rows = [["Tracker", "Threads", "Kept", "FPS", "vs one thread", "Same boxes", "vs opencv-csrt"]]
    csrt = seconds.get(("opencv-csrt", 1))
    for (spec, threads), total in seconds.items():
        same = "yes" if answers[spec, threads] == answers[spec, 1] else "NO"
        rows.append(
            [
                spec,
                str(threads),
                f"{_count_kept(answers[spec, threads], scene)} of {targets}",
                f"{frames / total:,.1f}",
                *((f"{seconds[spec, 1] / total:.2f}x", same) if threads > 1 else (NOTHING, NOTHING)),
                f"{csrt / total:.1f}x" if csrt else "not installed",
            ]
        )
    return rows


def _count_kept(answers: list[list[tuple[bool, Any]]], scene: Scene) -> int:
    on_target = [
        [
            found and iou(Box(*box), truth) > RIGHT_OVERLAP
            for (found, box), truth in zip(row, scene.boxes(index), strict=True)
        ]
        for index, row in enumerate(answers, 1)
    ]
    return int(np.all(on_target, axis=0).sum())


_Group = Callable[[np.ndarray], list[tuple[bool, Any]]]


def _start_ours(spec: str, threads: int, frame: np.ndarray, boxes: list[Box]) -> _Group:
    _started(spec, frame, boxes[0])
    group = tracker.MultiTracker(spec, threads=threads)
    for box in boxes:
        group.add(frame, box)
    return lambda frame: [(result.found, result.box) for result in group.update(frame).values()]


def _start_csrt(frame: np.ndarray, boxes: list[Box]) -> _Group:
    peers = [create_peer("opencv-csrt") for _ in boxes]
    for peer, box in zip(peers, boxes, strict=True):
        peer.init(frame, box)
    return lambda frame: [peer.update(frame) for peer in peers]


@one_thread()
def lost(specs: list[str], frames: int = 40, targets: int = 30, repeats: int = 5) -> Rows:
    """Moving targets at 1080p, which all vanish: the worst frame after that, over the median before."""
    scene = Scene(_HD, targets=targets, occluder=False)
    followed = [scene.frame(index) for index in range(frames)]
    elsewhere = cv2.resize(np.random.default_rng(0).integers(0, 256, (68, 120, 3), np.uint8), _HD)
    rows = [["Tracker", "Followed (ms)", "Worst once lost (ms)", "Ratio", "Lost"]]
    for spec in specs:
        runs = []
        for _ in range(repeats):
            update = _start_ours(spec, 1, followed[0], scene.boxes(0))
            runs.append([_timed(update, frame) for frame in [*followed[1:], *[elsewhere] * frames]])
        seconds = np.min([[elapsed for elapsed, _ in run] for run in runs], axis=0)
        usual, worst = np.median(seconds[:-frames]), seconds[-frames:].max()
        count = sum(not found for found, _ in runs[0][-1][1])
        times = f"{usual * 1e3:.1f}", f"{worst * 1e3:.1f}", f"{worst / usual:.2f}x"
        rows.append([spec, *times, f"{count} of {targets}"])
    return rows


def video(specs: list[str], frames: int = 240, repeats: int = 11) -> Rows:
    """One target in a 1080p H.264 file, with CSV output, against a bare OpenCV loop that only decodes it."""
    scene = Scene(_HD, length=frames, occluder=False)
    rows = [["Tracker", "Decoding (FPS)", "Tracking to CSV (FPS)", "Share"]]
    with tempfile.TemporaryDirectory() as folder:
        path = _encode(scene, folder)
        for spec in specs:
            _started(spec, scene.frame(0), scene.boxes(0)[0])
            calls = partial(_decode, path), partial(_track_to_csv, path, spec, scene.boxes(0)[0])
            alone, tracked = frames / _medians(calls, repeats)
            rows.append([spec, f"{alone:,.0f}", f"{tracked:,.0f}", f"{tracked / alone:.0%}"])
    return rows


def solving(specs: list[str], frames: int = 300, repeats: int = 3) -> Rows:
    """A project's solve of one target in an H.264 file, over one forward pass with its decoding."""
    marks = {
        "Every 60": [*range(0, frames - 1, KEY_INTERVAL), frames - 1],
        "First": [0],
        "Last": [frames - 1],
    }
    rows = [["Tracker", "Lines", "Forward (FPS)", *(f"{name} (x)" for name in marks)]]
    for size in (_SD, _HD):
        scene = Scene(size, length=frames, occluder=False)
        with tempfile.TemporaryDirectory() as folder:
            path = _encode(scene, folder)
            for spec in specs:
                _started(spec, scene.frame(0), scene.boxes(0)[0])
                calls = [partial(_track_to_csv, path, spec, scene.boxes(0)[0])]
                calls += [partial(_solve, path, spec, scene, keys) for keys in marks.values()]
                forward, *solves = np.median([list(map(_processor_time, calls)) for _ in range(repeats)], 0)
                ratios = (f"{seconds / forward:.2f}" for seconds in solves)
                rows.append([spec, str(size[1]), f"{frames / forward:,.0f}", *ratios])
    return rows


def _processor_time(call: Callable[[], object]) -> float:
    """That of all threads, so that a ratio does not depend on how many cores decode."""
    start = time.process_time()
    call()
    return time.process_time() - start


def _solve(path: Path, spec: str, scene: Scene, keys: list[int]) -> None:
    project, id = tracker.Project(path, spec), None
    for frame in keys:
        id = project.mark(frame, scene.boxes(frame)[0], id=id)
    project.solve()


def _encode(scene: Scene, folder: str) -> Path:
    path = Path(folder, "scene.mp4")
    write_video(path, scene, scene.fps)
    return path


def _medians(calls: Iterable[Callable[[], object]], repeats: int) -> np.ndarray:
    """Each call's median time, when they take turns."""
    return np.median([[_timed(call)[0] for call in calls] for _ in range(repeats)], axis=0)


def _decode(path: Path) -> None:
    capture = cv2.VideoCapture(str(path))
    while capture.read()[0]:
        pass
    capture.release()


def _track_to_csv(path: Path, spec: str, box: Box) -> None:
    source, plan = open_source(path), OutputPlan.parse([path.with_suffix(".csv")])
    with (
        plan.open(source, spec=spec, labels={}) as outputs,
        Pipeline(source, spec, marks=[Mark(0, 1, box)], output=outputs.write) as pipeline,
    ):
        for _ in pipeline:
            pass


@one_thread()
def startup(specs: list[str], frames: int = 60, repeats: int = 7) -> Rows:
    """A new process's first result against importing the dependencies, and a second `init` in frames."""
    scene = Scene(_SD, occluder=False)
    rows = [["Tracker", "Imports (s)", "First result (s)", "Ratio", "Second init (frames)"]]
    for spec in specs:
        subject = _started(spec, scene.frame(0), scene.boxes(0)[0])  # also fills the cache on disk
        imports, first = _medians(
            [partial(_python, _IMPORTS), partial(_python, _FIRST_RESULT, spec)], repeats
        )
        update = median(_timed(subject.update, scene.frame(index))[0] for index in range(frames))
        # Each box has a new size, as a detector's would.
        init = median(
            _timed(subject.init, scene.frame(index), scene.boxes(index)[0])[0] for index in range(frames)
        )
        rows.append(
            [spec, f"{imports:.2f}", f"{first:.2f}", f"{first / imports:.2f}x", f"{init / update:.1f}"]
        )
    return rows


def _python(*arguments: str) -> None:
    subprocess.run([sys.executable, "-c", *arguments], cwd=Path(tracker.__file__).parents[1], check=True)


# Each study, and the trackers that it measures unless others are named.
STUDIES: dict[str, tuple[Callable[[list[str]], Rows], tuple[str, ...]]] = {
    "resolution": (resolution, PRESET_NAMES),
    "endurance": (endurance, PRESET_NAMES),
    "many": (many, ("fast", "accurate")),
    "lost": (lost, ("fast", "accurate")),
    "video": (video, ("fast",)),
    "solving": (solving, ("accurate",)),
    "startup": (startup, PRESET_NAMES),
}


@click.command()
@click.argument("names", nargs=-1, type=click.Choice(list(STUDIES)))
@click.option("--tracker", "specs", multiple=True, help="Measure these presets only.")
def main(names: tuple[str, ...], specs: tuple[str, ...]) -> None:
    """Run all the studies, or those named."""
    click.echo(f"CPU: {cpu_name()}")
    for name in names or STUDIES:
        measure, usual = STUDIES[name]
        click.echo(f"\n{name}: {measure.__doc__}")
        click.echo(as_columns(measure(list(specs or usual))))


if __name__ == "__main__":
    main()
