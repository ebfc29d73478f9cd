"""IDF1 of `find` with real detections, against norfair and ByteTrack at the best of a grid of settings.

    python -m benchmarks.detections CROWD PYTHON

PYTHON is an interpreter that has norfair and a supervision with ByteTrack, such as 0.25.
"""

import json
import subprocess
import sys
import tempfile
from pathlib import Path

import motmetrics
import numpy as np

import tracker
from tracker.results.table import overlaps


def idf1(truths: list[np.ndarray], tracks: list[np.ndarray]) -> list[float]:
    """For each clip and then for all, of rows of (frame, id, x, y, w, h). A box counts from an IoU of 0.5."""
    events = [motmetrics.MOTAccumulator() for _ in truths]
    for event, truth, rows in zip(events, truths, tracks, strict=True):
        for frame in np.union1d(truth[:, 0], rows[:, 0]):
            true, given = truth[truth[:, 0] == frame], rows[rows[:, 0] == frame]
            gaps = 1 - overlaps(true[:, 2:].repeat(len(given), 0), np.tile(given[:, 2:], (len(true), 1)))
            gaps = np.where(gaps <= 0.5, gaps, np.nan).reshape(len(true), len(given))
            event.update(true[:, 1].astype(int), given[:, 1].astype(int), gaps, frame)
    return (
        motmetrics.metrics.create()
        .compute_many(events, metrics=["idf1"], generate_overall=True)["idf1"]
        .tolist()
    )


def ours(video: Path, detections: np.ndarray) -> np.ndarray:
    with tempfile.TemporaryDirectory() as folder:
        np.savetxt(Path(folder, "det.txt"), detections, "%g", ",")
        project = tracker.Project(video)
        project.find(Path(folder, "det.txt"))
    table = project.table()
    return np.transpose([table[name][table["found"]] for name in ("frame", "id", *"xywh")])


def main(crowd: Path, python: str) -> None:
    files = sorted(crowd.glob("*.det.txt"))
    names = [file.name.removesuffix(".det.txt") for file in files]
    truths = [np.loadtxt(crowd / f"{name}.csv", delimiter=",", skiprows=1) for name in names]
    for every in (1, 5):
        print(f"Every {every}: IDF1 on {', '.join(names)} and all")
        found = [
            rows[(rows[:, 0] - 1) % every == 0]
            for rows in (np.loadtxt(file, delimiter=",") for file in files)
        ]
        tracks = [ours(crowd / f"{name}.mp4", rows) for name, rows in zip(names, found, strict=True)]
        print("  find", np.round(idf1(truths, tracks), 3))
        question = {
            "every": every,
            "clips": [
                [rows.tolist(), int(truth[:, 0].max()) + 1] for rows, truth in zip(found, truths, strict=True)
            ],
        }
        command = [python, Path(__file__).with_name("with_detection_peers.py")]
        answer = subprocess.run(
            command, input=json.dumps(question), text=True, check=True, stdout=subprocess.PIPE
        )
        for peer, grid in json.loads(answer.stdout).items():
            scores = {
                setting: idf1(truths, [np.reshape(rows, (-1, 6)) for rows in clips])
                for setting, clips in grid.items()
            }
            best = max(scores, key=lambda setting: scores[setting][-1])
            print(
                f"  {peer} {best}",
                np.round(scores[best], 3),
                "best on each",
                np.max(list(scores.values()), axis=0)[:-1].round(3),
            )


if __name__ == "__main__":
    main(Path(sys.argv[1]), sys.argv[2])
