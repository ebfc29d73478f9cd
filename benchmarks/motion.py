"""How many positions `find("motion")` puts on the right animal.

    python -m benchmarks.motion [ARENA_VIDEO CROWD_VIDEO]

Each video has a CSV beside it: another tracker's centres for the arena, and true boxes for the crowd.
"""

import sys
import time
from pathlib import Path

import numpy as np
from scipy.optimize import linear_sum_assignment

import tracker
from benchmarks.detections import idf1
from tests.runs.tank import LENGTH, Tank


def centres_of(project: tracker.Project, frames: int) -> np.ndarray:
    """(frames, targets, 2)."""
    table = project.table()
    ids, columns = np.unique(table["id"], return_inverse=True)
    centres = np.full((frames, len(ids), 2), np.nan)
    centres[table["frame"], columns] = np.c_[table["cx"], table["cy"]]
    return centres


def right_share(centres: np.ndarray, truth: np.ndarray, within: float) -> float:
    """Each track stands for one animal through the whole clip."""
    hits = (np.linalg.norm(centres[:, :, None] - truth[:, None], axis=3) < within).sum(axis=0)
    return hits[linear_sum_assignment(-hits)].sum() / np.isfinite(truth[..., 0]).sum()


def main(arena: Path | None = None, crowd: Path | None = None) -> None:
    for animals, size in (5, (480, 360)), (20, (960, 720)):
        shares, doubts = [], 0
        for tank in (Tank(animals, 600, seed, size) for seed in range(100, 104)):
            project = tracker.Project(tank)
            project.find("motion", count=animals)
            shares.append(right_share(centres_of(project, len(tank)), tank.centres, LENGTH / 2))
            doubts += len(project.doubts())
        print(
            f"{animals} animals: {np.mean(shares):.1%} right {np.round(shares, 3)}, {doubts / 4:.1f} doubts "
            "a tank"
        )
    if arena and crowd:
        project, start = tracker.Project(arena), time.perf_counter()
        project.find("motion", count=2)
        frames = len(project.snapshot().footage.frames)
        rows = np.loadtxt(
            arena.with_suffix(".csv"),
            [("frame", float), ("pos_x", float), ("pos_y", float), ("id", "U9")],
            delimiter=",",
            skiprows=1,
            usecols=(1, 2, 3, 4),
        )
        other = np.full((frames + 1, 2, 2), np.nan)
        other[rows["frame"].astype(int), np.unique(rows["id"], return_inverse=True)[1]] = np.c_[
            rows["pos_x"], rows["pos_y"]
        ]
        share = right_share(centres_of(project, frames), other[1:], 30)
        print(
            f"{arena.name}: {share:.1%} within 30 px, {frames / (time.perf_counter() - start):.0f} frames/s"
        )
        project = tracker.Project(crowd)
        ids, table = project.find("motion"), project.table()
        tracks = np.transpose([table[name][table["found"]] for name in ("frame", "id", *"xywh")])
        score = idf1([np.loadtxt(crowd.with_suffix(".csv"), delimiter=",", skiprows=1)], [tracks])[0]
        print(f"{crowd.name}: IDF1 {score:.3f}, {len(ids)} targets")


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
