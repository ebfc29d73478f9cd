"""How much of a target `fill` hides from one mark, with no doubt answered, and at what cost in picture.

python -m benchmarks.cover DATASET [SEQUENCE ...]
"""

import sys
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np

import tracker
from tracker.bench.datasets.load import load_dataset
from tracker.results.drawing.hiding import COVERS, Hider
from tracker.runs.project.replay import replay


def covers_of(project: tracker.Project) -> Iterator[np.ndarray]:
    """For each frame, the pixels that `fill` covers."""
    project.solve()
    snapshot, hider = project.snapshot(), Hider(COVERS["fill"])
    with snapshot.footage.open() as source:
        for frame in replay(snapshot, source, 0):
            blank = np.ones(snapshot.footage.shape[:2], np.uint8)
            yield next(hider.push(replace(frame, image=blank))).image == 0


def shows(cover: np.ndarray, box: np.ndarray) -> bool:
    """A target shows unless 95% of the middle 60% of its box is covered."""
    left, top, right, bottom = (box[:2] + np.outer((0.2, 0.8), box[2:])).clip(0).round().astype(int).flat
    middle = cover[top:bottom, left:right]
    return bool(middle.sum() < 0.95 * middle.size)


def main(dataset: str, *names: str) -> None:
    scores = []
    for sequence in load_dataset(Path(dataset), names).sequences:
        project, seen = tracker.Project(list(sequence.frames(range(len(sequence))))), sequence.visible
        project.mark(int(seen.argmax()), sequence.boxes[seen.argmax()].tolist())
        frames = zip(covers_of(project), sequence.boxes, seen, strict=True)
        rows = np.array([(there and not shows(cover, box), cover.mean()) for cover, box, there in frames])
        scores.append((rows[seen, 0].mean(), rows[:, 1].mean()))
    print("Hidden in {:.1%} of frames, by {:.1%} of the picture".format(*np.mean(scores, axis=0)))


if __name__ == "__main__":
    main(*sys.argv[1:])
