"""Where a frame's time goes, beside the least that it could cost: its FFTs alone."""

import time
from collections import defaultdict
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from statistics import median

import numpy as np

import tracker
from tracker.bench.peers import OpenCVPeer
from tracker.bench.tables import NOTHING, Rows
from tracker.bench.workers import one_thread
from tracker.compute.fourier import Workspace, execute
from tracker.compute.jit import kernel
from tracker.demo.scene import Scene
from tracker.errors import DependencyError
from tracker.features.patch import sample
from tracker.trackers.target import Target

_STAGES = ("Sample", "Features", "Respond", "Colour", "Judge", "Learn", "Scale")
_PEERS = ("opencv-kcf", "opencv-csrt")


@one_thread()
def stages(specs: list[str], frames: int = 120) -> Rows:
    """Median microseconds of each stage, of a whole frame and of its FFTs, and speed against the peers."""
    scene = Scene((640, 480), length=frames, occluder=False)
    pictures, (box,) = list(scene), scene.boxes(0)
    peers = {}
    with suppress(DependencyError):
        for name in _PEERS:
            peer = OpenCVPeer(name)
            peer.init(pictures[0], box)
            peers[name] = median(_microseconds(partial(peer.update, picture.copy())) for picture in pictures)
    rows = [["Tracker", *_STAGES, "Frame", "FFTs", "Frame over FFTs", *(f"vs {name}" for name in peers)]]
    for spec in specs:
        subject, twin = tracker.create(spec), tracker.create(spec)
        times: dict[str, list[float]] = defaultdict(list)
        for each in (subject, twin):
            each.init(pictures[0], box)
        for picture in pictures:
            times["Frame"].append(_microseconds(partial(subject.update, picture.copy())))
            # The twin's stages run one by one, and what they learn is taken back before its real step.
            target = twin._started("update")
            learned = target.model.save()
            for stage, call in _stages_of(target, picture.copy()).items():
                times[stage].append(_microseconds(call))
            target.model.restore(learned)
            twin.update(picture)
        usual = {stage: median(values) for stage, values in times.items()}
        cells = [
            f"{usual[stage]:.0f}" if stage in usual else NOTHING for stage in (*_STAGES, "Frame", "FFTs")
        ]
        ratios = [usual["Frame"] / usual["FFTs"], *(peer / usual["Frame"] for peer in peers.values())]
        rows.append([spec, *cells, *(f"{ratio:.1f}x" for ratio in ratios)])
    return rows


def _stages_of(target: Target, picture: np.ndarray) -> dict[str, Callable[[], object]]:
    model, config, pose = target.model, target.config, target.motion.pose
    frame, extractor = target.format.read(picture), model.extractor
    # The response is one inverse FFT. A non-linear kernel adds a pair to each of respond and learn.
    single = 1 + 4 * (config.kernel != "linear") + 2 * config.histogram
    calls: dict[str, Callable[[], object] | None] = {
        "Sample": partial(sample, frame, model.layout.window(pose), model.patch),
        "Features": extractor.extract,
        "Respond": partial(model.filter.respond, extractor.channels, extractor.taper, model.response),
        "Colour": partial(model.histogram.weigh, model.response) if model.histogram else None,
        "Judge": partial(model.appearance.compare, 0.0, 0.0),
        "Learn": partial(model.train, 0.1, 0.1),
        "Scale": partial(model.scale.follow, frame, pose, learn=False) if model.scale else None,
        "FFTs": partial(_transform, model.fourier.work, 3 if config.constrained else 1, single),
    }
    return {stage: call for stage, call in calls.items() if call}


@kernel
def _transform(work: Workspace, of_all_channels: int, of_one_plane: int) -> None:
    for _ in range(of_all_channels):
        execute(work.forward)
    for _ in range(of_one_plane):
        execute(work.plane_forward)


def _microseconds(call: Callable[[], object]) -> float:
    start = time.perf_counter()
    call()
    return (time.perf_counter() - start) * 1e6
