"""Time and memory for a long street: linking a detector's boxes, saving, opening in the editor and exporting.

    python -m benchmarks.street [MINUTES ...]

The street is generated, at 10 frames a second, and has 5,000 passers-by in an hour. Each length runs in a
process of its own, so the growth of the peak from one to the next is what the further boxes cost.
"""

import multiprocessing
import resource
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

import httpx
import numpy as np

import tracker
from tracker.base.opencv import cv2
from tracker.editor.server import Server
from tracker.media.encoding import write_video

FPS, WIDTH, HEIGHT = 10, 320, 240
PEOPLE_A_MINUTE = 5000 / 60
LANES, SIDES, PACE = 6, (18, 34), 6  # A pace is in pixels a frame.
STAY = (WIDTH - SIDES[0]) // PACE


def in_view(frame: int, people: int, gap: float) -> Iterator[tuple[int, int, int]]:
    """The number, left and top of each who is on a frame. One enters every `gap` frames."""
    for person in range(max(int((frame - STAY) / gap), 0), min(int(frame / gap) + 2, people)):
        age, lane = frame - int(person * gap), person % LANES
        if 0 <= age < STAY:
            yield person, PACE * (age if lane % 2 else STAY - age), 3 + lane * HEIGHT // LANES


def film(folder: Path, people: int, gap: float = 60 * FPS / PEOPLE_A_MINUTE) -> int:
    """Write street.mp4 and det.csv, and return the number of detections."""
    rng, (w, h) = np.random.default_rng(0), SIDES
    road = cv2.resize(rng.integers(90, 140, (24, 32, 3), np.uint8), (WIDTH, HEIGHT))
    coats = [cv2.resize(coat, SIDES) for coat in rng.integers(0, 256, (people, 3, 2, 3), np.uint8)]
    frames = range(int((people - 1) * gap) + STAY)

    def pictures() -> Iterator[np.ndarray]:
        for frame in frames:
            picture = road.copy()
            for person, x, y in in_view(frame, people, gap):
                picture[y : y + h, x : x + w] = coats[person]
            yield picture

    write_video(folder / "street.mp4", pictures(), FPS)
    rows = np.array([(frame, x, y, w, h, 0.9) for frame in frames for _, x, y in in_view(frame, people, gap)])
    rows[:, 1:] += rng.normal(0, (0.5, 0.5, 0.5, 0.5, 0.02), (len(rows), 5))
    np.savetxt(folder / "det.csv", rows, "%.6g", ",", header="frame,x,y,w,h,score", comments="")
    return len(rows)


def open_in_editor(path: Path) -> int:
    """Ask for what the page does as it loads, and return the number of boxes that it gets."""
    with Server(str(path), 0) as server, httpx.Client(base_url=f"{server.address}api/", timeout=600) as page:
        ids = [target["id"] for target in page.get("state").json()["targets"]]
        groups = (",".join(map(str, ids[start : start + 200])) for start in range(0, len(ids), 200))
        return sum(len(page.get("paths", params={"ids": group}).content) for group in groups) // (6 * 4)


def measure(folder: Path) -> None:
    """Print each step's processor time, and the peak of memory after it."""
    project, path = tracker.Project(folder / "street.mp4", "fast"), folder / "street.track.json"
    steps = {
        "link": lambda: f"{len(project.find(folder / 'det.csv')):,} targets",
        "save": lambda: project.save(path) or f"{path.stat().st_size / 1e6:.0f} MB",
        "edit": lambda: f"{open_in_editor(path):,} boxes",
        "export": lambda: tracker.Project.load(path).export(
            folder / "tracks.csv", f"summary:{folder}/summary.csv", video=folder / "hidden.mp4", effect="fill"
        ),
    }
    for name, step in steps.items():
        start, outcome = time.process_time(), step()
        peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
        print(f"  {name}: {time.process_time() - start:.0f} s, peak {peak:.0f} MB, {outcome}", flush=True)


def main(*minutes: str) -> None:
    tracker.create()
    for length in minutes or ("15", "60"):
        with tempfile.TemporaryDirectory() as folder:
            people = round(PEOPLE_A_MINUTE * float(length))
            print(f"{length} minutes, {people:,} people, {film(Path(folder), people):,} boxes", flush=True)
            worker = multiprocessing.get_context("spawn").Process(target=measure, args=(Path(folder),))
            worker.start()
            worker.join()


if __name__ == "__main__":
    main(*sys.argv[1:])
