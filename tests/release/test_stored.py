"""What the release wrote opens, whole, through the public commands."""

import csv
import json
from pathlib import Path

import pytest

from tracker.cli import main

SCORES = ("auc", "precision", "normalized_precision", "success_rate")


def run(*arguments):
    with pytest.raises(SystemExit) as exit:
        main([str(argument) for argument in arguments])
    assert exit.value.code == 0


def track(balloon, boxes, *outs):
    flags = [part for out in outs for part in ("--out", out)]
    run("track", balloon, "--tracker", "kcf", "--end", 12, "--fps", 30, "--boxes", boxes, *flags)


def table(name, *columns):
    with Path(name).open(encoding="utf-8", newline="") as file:
        return [[row[column] for column in columns] if columns else row for row in csv.DictReader(file)]


def summary(folder):
    return json.loads(Path(folder, "summary.json").read_text())


def keys(value, path=()):
    """The path to every key of nested dictionaries."""
    items = value.items() if isinstance(value, dict) else ()
    return {path}.union(*(keys(inner, (*path, key)) for key, inner in items))


def test_the_boxes_file_gives_the_same_marks_and_targets(written, balloon):
    track(balloon, "boxes.csv", "boxes:again.csv", "today.csv")
    assert table("again.csv") == table("boxes.csv")
    assert table("today.csv", "frame", "time", "id") == table("tracks.csv", "frame", "time", "id")


def test_the_tracks_are_read_back_as_boxes(written, balloon):
    track(balloon, "tracks.csv", "today.csv")
    columns = "frame", "id", "x", "y", "w", "h"
    today = table("today.csv", *columns)
    assert [row for row in table("tracks.csv", *columns) if row not in today] == []


def test_a_rerun_replaces_the_tracks_under_the_same_columns(written, balloon):
    columns = list(table("tracks.csv")[0])
    run("track", balloon, "--tracker", "kcf", "--end", 2, "--out", "tracks.csv")
    assert [list(row) for row in table("tracks.csv")] == [columns] * 2


@pytest.mark.parametrize(
    "out", ["a.jsonl", "a.ndjson", "a.txt", "a.xml", "csv:a", "jsonl:a", "otb:a", "mot:a"]
)
def test_the_outputs_keep_their_names(written, balloon, out):
    track(balloon, "boxes.csv", out, "cvat:b", "yolo:c")
    assert all(Path(name).stat().st_size for name in (out.rpartition(":")[2], "b", "c/data.yaml"))


def test_the_benchmark_results_get_the_same_scores(written, balloon):
    run("score", balloon, "benchmark/results", "--out", "scored")
    then, now = (summary(folder)["trackers"]["kcf"] for folder in ("benchmark", "scored"))
    assert [now[score] for score in SCORES] == pytest.approx([then[score] for score in SCORES])
    assert now["fps"] == pytest.approx(then["fps"], rel=0.01)


def test_the_benchmark_folder_takes_another_run_and_its_summary_keeps_every_key(written, balloon):
    then = summary("benchmark")
    del then["versions"]  # of whichever libraries are installed
    run("bench", balloon, "--tracker", "kcf", "--out", "benchmark")
    assert summary("benchmark")["format"] == 1
    assert keys(then) - keys(summary("benchmark")) == set()
