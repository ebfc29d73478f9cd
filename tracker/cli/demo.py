"""The demo that runs with no arguments: the default tracker on the generated scene."""

import itertools
import math
import statistics
from functools import partial
from pathlib import Path

import click

from tracker.base.box import iou
from tracker.base.errors import OutputError
from tracker.base.files import is_replaceable
from tracker.cli.driver import drive
from tracker.cli.messages import say
from tracker.cli.tracking import track_all
from tracker.engine.spec import DEFAULT_PRESET
from tracker.media.demo.scene import Scene
from tracker.media.sources import open_source
from tracker.results.answers import Mark, TargetResult, TrackedFrame
from tracker.results.outputs import OutputPlan
from tracker.runs.pipeline import Pipeline

_IN_VIEW, _HIDDEN = 0.5, 0.1  # visible shares of the balloon


def run_demo() -> int:
    """Track the scene, write the annotated video, print the scores, and return the exit status."""
    # A numbered name, if the user has a file of their own called demo.mp4.
    names = (Path(f"demo-{number}.mp4" if number > 1 else "demo.mp4") for number in itertools.count(1))
    video, scene = next(filter(is_replaceable, names)), Scene()
    source, plan = open_source(scene, fps=scene.fps), OutputPlan(video=video)
    try:
        outputs = plan.open(source, spec=DEFAULT_PRESET, labels={})
    except OutputError as cause:
        raise OutputError(f"the demo cannot write {video.absolute()}: run it in a writable folder") from cause
    say("Tracking a balloon through a generated scene with motion, zoom, dusk and a passing cloud.")
    answers: list[TargetResult] = []

    def keep(frame: TrackedFrame) -> None:
        answers.extend(frame.targets)
        outputs.write(frame)

    pipeline = Pipeline(source, marks=[Mark(0, 1, scene.boxes(0)[0], "balloon")], output=keep)
    if status := drive(plan, outputs, partial(track_all, pipeline, plan), pipeline.stop):
        return status
    frames = [(answer, scene.boxes(i)[0], scene.visibility(i)) for i, answer in enumerate(answers)]
    in_view = [(answer.box, truth) for answer, truth, visible in frames if visible >= _IN_VIEW]
    noticed = [not answer.found for answer, _, visible in frames if visible < _HIDDEN]
    overlap = statistics.fmean(iou(box, truth) for box, truth in in_view)
    error = statistics.fmean(math.dist(box.center, truth.center) for box, truth in in_view)
    click.echo(
        f"Tracker:    {pipeline.spec}, on {len(scene)} frames of {scene.size[0]}x{scene.size[1]}\n"
        f"Accuracy:   mean overlap (IoU) {overlap:.2f} and centre error {error:.1f} px, "
        f"over the {len(in_view)} frames with the balloon in view\n"
        f"Occlusion:  reported lost in {sum(noticed)} of the {len(noticed)} frames behind the cloud\n"
        f"Speed:      {pipeline.speed:,.0f} frames per second (fps), tracker alone\n"
        f"Video:      {video.absolute()}"
    )
    return 0
