"""The to-and-fro study: play each clip forwards and backwards many times, and see what is left of the box.

Every lap shows the same pictures, so without drift the last scores as well as the first.
"""

from collections.abc import Callable
from functools import partial
from pathlib import Path

import click
import numpy as np

from benchmarks.clips import Clip, load_clips
from tracker import Tracker, create
from tracker.bench.report.scores import Curves
from tracker.bench.run.workers import one_thread
from tracker.engine.spec import DEFAULT_PRESET

FRAMES = 150  # Of each clip, from the first that shows the target.
LAPS = 16  # Each is the way there and the way back.
EVERY = 3  # The study is long, so it takes only every third clip.


def lap_scores(clip: Clip, subject: Tracker, laps: int = LAPS) -> list[float]:
    """The AUC of each lap's way there, all from one box."""
    start = int(clip.sequence.visible.argmax())
    frames, truth = clip.frames()[start : start + FRAMES], clip.sequence.boxes[start : start + FRAMES]
    subject.init(frames[0], truth[0])
    scores = []
    for _ in range(laps):
        boxes = np.array([subject.update(frame).box for frame in frames[1:]])
        scores.append(Curves.of(boxes, truth[1:]).scores["auc"])
        for frame in frames[-2::-1]:
            subject.update(frame)
    return scores


def to_and_fro(clips: list[Clip], make: Callable[[], Tracker], laps: int = LAPS) -> np.ndarray:
    """A row for each clip: the AUC of its first lap and of its last."""
    return np.array([lap_scores(clip, make(), laps) for clip in clips])[:, [0, -1]]


@click.command()
@click.argument("dataset", type=Path)
@click.option(
    "--tracker", "specs", multiple=True, default=[DEFAULT_PRESET], help="A preset, with any options."
)
@click.option("--laps", default=LAPS, type=click.IntRange(1))
@click.option("--every", default=EVERY, type=click.IntRange(1), help="Take one clip in so many.")
@click.option("--skip", default=0, type=click.IntRange(0), help="Leave out so many clips first.")
@click.option("--each", is_flag=True, help="Add a line for each clip.")
@one_thread()
def main(dataset: Path, specs: tuple[str, ...], laps: int, every: int, skip: int, each: bool) -> None:
    """Print the AUC of the first lap and of the last, and the share of it that is kept."""
    clips = load_clips([dataset])[skip::every]
    if not clips:
        raise click.UsageError(f"no clip is left after skipping {skip}")
    for spec in specs:
        scores = to_and_fro(clips, partial(create, spec), laps)
        for clip, (first, last) in zip(clips, scores, strict=True) if each else ():
            click.echo(f"  {clip.sequence.name}  first {first:.3f}  last {last:.3f}")
        first, last = scores.mean(axis=0)
        click.echo(f"{spec}  first {first:.3f}  last {last:.3f}  kept {last / first:.2f}")


if __name__ == "__main__":
    main()
