"""How often a labelled head shows after `find("faces")`, against deface's detector on every frame.

    python -m benchmarks.faces OTB

It needs deface's package, without its dependencies: `pip install --no-deps deface`.
"""

import sys
import time
from collections.abc import Iterator
from pathlib import Path

import numpy as np

import tracker
from benchmarks.cover import covers_of, shows
from tracker.bench.datasets.load import load_dataset
from tracker.bench.run.workers import one_thread

HEADS = [
    "David",
    "DragonBaby",
    "FaceOcc1",
    "Football1",
    "Freeman1",
    "Girl",
    "Jumping",
    "KiteSurf",
    "Man",
    "Surfer",
]
FRAMES = 200


def ours(frames: list[np.ndarray]) -> Iterator[np.ndarray]:
    project = tracker.Project(frames)
    project.find("faces")
    return covers_of(project)


def deface(frames: list[np.ndarray]) -> Iterator[np.ndarray]:
    """At its default threshold, with each box widened by a quarter on each side, as ours are."""
    from deface.centerface import CenterFace

    detector = CenterFace(backend="opencv")
    for frame in frames:
        cover = np.zeros(frame.shape[:2], bool)
        for corners in detector(frame[..., ::-1].copy(), threshold=0.2)[0][:, :4]:
            margin = (corners[2:] - corners[:2]) / 4
            left, top, right, bottom = (
                np.r_[corners[:2] - margin, corners[2:] + margin + 1].clip(0).astype(int)
            )
            cover[top:bottom, left:right] = True
        yield cover


@one_thread()
def main(otb: Path) -> None:
    """Times are of the processor."""
    tracker.create()
    scores: dict[str, list[tuple[float, ...]]] = {"ours": [], "deface": []}
    for sequence in load_dataset(otb, tuple(HEADS)).sequences:
        frames = list(sequence.frames(range(min(len(sequence), FRAMES))))
        for method in (ours, deface):
            start = time.process_time()
            covers = list(method(frames))
            seconds = time.process_time() - start
            shown = np.mean([shows(*pair) for pair in zip(covers, sequence.boxes[:FRAMES], strict=True)])
            scores[method.__name__].append((shown, np.mean(covers), 1e3 * seconds / len(frames)))
        print(sequence.name, {name: np.round(rows[-1], 2).tolist() for name, rows in scores.items()})
    for name, rows in scores.items():
        print(
            "{}: shows in {:.1%} of frames, covers {:.1%} of the picture, {:.1f} ms a frame".format(
                name, *np.mean(rows, axis=0)
            )
        )


if __name__ == "__main__":
    main(Path(sys.argv[1]))
