"""Data sets decoded once into memory-mapped files, and a tracker's four-way AUC on them."""

import os
import tempfile
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from tracker.bench.datasets.load import load_dataset
from tracker.bench.datasets.sequence import Sequence
from tracker.bench.report.scores import Curves, flag_errors
from tracker.bench.run.protocols import plan_runs
from tracker.engine.config import Config
from tracker.engine.core import Tracker
from tracker.engine.presets import configure
from tracker.engine.tuning import Tuning

CACHE = Path(os.environ.get("TRACKER_DECODED") or Path(tempfile.gettempdir(), "tracker-decoded"))


class Clip(NamedTuple):
    """A sequence, and the name of the data set that holds it."""

    dataset: str
    sequence: Sequence

    def frames(self) -> np.ndarray:
        """All frames as one array. Decoding costs more than tracking, so it is done only once."""
        path = CACHE / self.dataset / f"{self.sequence.name}.npy"
        if not path.exists():
            path.parent.mkdir(parents=True, exist_ok=True)
            partial = path.with_suffix(f".{os.getpid()}.npy")
            np.save(partial, np.stack(list(self.sequence.frames(range(len(self.sequence))))))
            partial.replace(path)
        return np.asarray(np.load(path, mmap_mode="r"))


def load_clips(folders: list[Path]) -> list[Clip]:
    """Every sequence of those data sets."""
    return [Clip(folder.name, sequence) for folder in folders for sequence in load_dataset(folder).sequences]


def vary(preset: str, changes: dict[str, Any]) -> Config:
    """A preset with any fields of its `Config` or its `Tuning` changed, and not only the public options."""
    config = configure(preset, {})
    tuned = {
        name: type(getattr(config.tuning, name))(value)
        for name, value in changes.items()
        if name in Tuning._fields
    }
    others = {name: value for name, value in changes.items() if name not in tuned}
    return replace(config, tuning=config.tuning._replace(**tuned), **others)


def four_way(clips: list[Clip], config: Config) -> np.ndarray:
    """A row for each clip: its AUC as `bench --protocol four-way` has it, and the share found but wrong."""
    rows = []
    for clip in clips:
        frames, scores = clip.frames(), []
        for run in plan_runs(clip.sequence, "four-way"):
            subject, truth = Tracker(config), clip.sequence.boxes[run.frames]
            subject.init(frames[run.frames[0]], run.box)
            results = [subject.update(frames[index]) for index in run.frames[1:]]
            boxes = np.array([run.box, *(result.box for result in results)])
            found = np.array([True, *(result.found for result in results)])
            scores.append(
                (Curves.of(boxes, truth).scores["auc"], flag_errors(boxes, found, truth)["found_but_wrong"])
            )
        rows.append(np.mean(scores, axis=0))
    return np.array(rows)
