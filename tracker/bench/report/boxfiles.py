"""Folders of per-sequence box files, as the got10k and pysot toolkits write and score them."""

import io
import json
import os
import re
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from tracker.bench.datasets.load import Dataset, Failure
from tracker.bench.datasets.otb import TIGER1_SKIPPED, plain_name
from tracker.bench.datasets.sequence import Sequence
from tracker.bench.run.evaluation import Evaluation
from tracker.bench.run.protocols import Run, plan_runs
from tracker.bench.run.store import write_atomically
from tracker.bench.run.trace import Trace
from tracker.errors import InputError, SourceError
from tracker.files import writing
from tracker.formats.annotations import read_ground_truth
from tracker.formats.table import read_table

_LONGEST_NAME = 100
_DEPTH = 2
_MANIFEST = ".written.json"


def write_box_files(evaluation: Evaluation, folder: Path) -> None:
    """Write a folder for each tracker, with boxes in the data set's own origin and a row a frame."""
    for spec, name in _folder_names(list(evaluation.traces)).items():
        home = folder / name / ("" if evaluation.protocol == "ope" else evaluation.protocol)
        # Another toolkit would score whatever an earlier call left here. Only those files are removed.
        with writing(home):
            earlier = set(json.loads((home / _MANIFEST).read_bytes()) if (home / _MANIFEST).exists() else ())
            for file in (*home.glob("*.txt"), *home.glob("times/*.txt")):
                if file.relative_to(home).as_posix() in earlier:
                    file.unlink()
        files = dict(_files(evaluation, spec))
        write_atomically(home / _MANIFEST, json.dumps(list(files)))
        for path, rows in files.items():
            text = io.StringIO()
            np.savetxt(text, rows, "%.3f" if rows.ndim == 2 else "%.8f", ",")
            write_atomically(home / path, text.getvalue())


def _files(evaluation: Evaluation, spec: str) -> Iterator[tuple[str, np.ndarray]]:
    protocol, traces = evaluation.protocol, evaluation.traces[spec]
    for sequence in evaluation.dataset.sequences:
        for run, trace in zip(plan_runs(sequence, protocol), traces.get(sequence.name, ()), strict=False):
            stem, boxes = _stem(sequence, run, protocol), trace.boxes + sequence.origin
            named = _for_each_toolkit(sequence, boxes) if protocol == "ope" else {stem: boxes}
            yield from ((f"{name}.txt", rows) for name, rows in named.items())
            yield f"times/{stem}_time.txt", trace.seconds


def _folder_names(specs: list[str]) -> dict[str, str]:
    """Names that every file system takes and tells apart."""
    names = [re.sub(r"[^\w.,=+-]", "_", spec)[:_LONGEST_NAME] for spec in specs]
    counts = Counter(name.casefold() for name in names)
    return {
        spec: name if counts[name.casefold()] == 1 else f"{name}_{number}"
        for number, (spec, name) in enumerate(zip(specs, names, strict=True), 1)
    }


def _stem(sequence: Sequence, run: Run, protocol: str) -> str:
    return sequence.name if protocol == "ope" else f"{sequence.name}_{run.name}"


def _for_each_toolkit(sequence: Sequence, boxes: np.ndarray) -> dict[str, np.ndarray]:
    """The file under got10k's name, and a second where the two toolkits disagree."""
    boxes = np.vstack(
        [np.zeros((len(sequence) - len(boxes), 4)), boxes]
    )  # the frames before the target appears
    files = {sequence.name: boxes}
    if sequence.facts and sequence.name == "Tiger1":
        files["Tiger1.got10k"] = np.vstack([boxes[[0] * TIGER1_SKIPPED], boxes])
    elif sequence.facts:
        files[sequence.name.replace(".", "-").replace("Human4", "Human4-2")] = boxes
    return files


def read_box_files(dataset: Dataset, folders: list[Path], protocol: str) -> Evaluation:
    """Read other trackers' results. Each of `folders` holds one tracker's files, or folders that do."""
    stems = {
        plain_name(_stem(sequence, run, protocol))
        for sequence in dataset.sequences
        for run in plan_runs(sequence, protocol)
    }
    trackers: dict[Path, dict[str, Path]] = {}
    for folder in folders:
        if not folder.is_dir():
            raise SourceError(f"{folder} is not a folder of results")
        found = _find_trackers(Path(os.path.abspath(folder)), stems, protocol, _DEPTH)  # noqa: PTH100
        if stems and not found:
            raise InputError(
                f"{folder} holds no box file of this data set: expected names like {min(stems)}.txt"
            )
        trackers |= found
    evaluation = Evaluation(dataset, protocol, {}, list(dataset.failures))
    counts = Counter(folder.name for folder in trackers)
    for folder, files in trackers.items():
        name = (
            folder.name
            if counts[folder.name] == 1
            else os.path.relpath(folder, os.path.commonpath(list(trackers)))
        )
        evaluation.traces[name] = {}
        for sequence in dataset.sequences:
            try:
                evaluation.traces[name][sequence.name] = [
                    _read_trace(sequence, run, _stem(sequence, run, protocol), files)
                    for run in plan_runs(sequence, protocol)
                ]
            except (InputError, SourceError) as error:
                evaluation.failures.append(Failure(sequence.name, str(error), name))
    return evaluation


def _find_trackers(folder: Path, stems: set[str], protocol: str, depth: int) -> dict[Path, dict[str, Path]]:
    """Each tracker's folder, with its box and time files by plain name."""
    home = folder / protocol if (folder / protocol).is_dir() else folder
    # GOT-10k keeps NAME/NAME_001.txt.
    files = {
        plain_name(file.parent.name): file
        for file in home.glob("*/*_001.txt")
        if file.stem[:-4] == file.parent.name
    }
    for pattern in ("*/*_time.txt", "*.[cC][sS][vV]", "*.[tT][xX][tT]"):
        files |= {plain_name(file.stem): file for file in sorted(home.glob(pattern))}
    if stems & files.keys():
        return {folder: files}
    children = sorted(child for child in folder.glob("*") if child.is_dir()) if depth else []
    return {
        key: value
        for child in children
        for key, value in _find_trackers(child, stems, protocol, depth - 1).items()
    }


def _read_trace(sequence: Sequence, run: Run, stem: str, files: dict[str, Path]) -> Trace:
    path = files.get(plain_name(stem))
    if path is None:
        raise InputError(f"there is no file {stem}.txt")
    boxes = read_ground_truth(path, any_size=True) - sequence.origin
    count = len(run.frames)
    # A file may also have rows for the frames before the run.
    whole = len(sequence) if run.frames.step > 0 else count
    skipped = TIGER1_SKIPPED if sequence.facts and plain_name(sequence.name) == "tiger1" else 0
    if len(boxes) not in (count, whole, whole + skipped):
        raise InputError(f"{path} has {len(boxes)} rows but the run has {count} frames")
    times = files.get(plain_name(f"{stem}_time"))
    seconds = np.array([row.number(0) for row in read_table(times).rows] if times else [])
    if len(seconds) not in (count, len(boxes)):
        seconds = np.full(count, np.nan)
    return Trace(boxes[-count:], (boxes[-count:, 2:] > 0).all(axis=1), seconds[-count:])
