"""Writes `written/`. It was run once, and must only ever be run with the release, commit f0f5ff0:

PYTHONPATH=RELEASE python tests/release/record.py
"""

import json
import subprocess
import sys
import tempfile
from pathlib import Path

import surface

import tracker

WRITTEN = Path(__file__).resolve().parent / "written"
BALLOON = Path(tracker.__file__).parents[1] / "data" / "Balloon"
MARKS = """frame,id,x,y,w,h,label
0,1,73.02,97.59,43.96,59.4,balloon
3,7,200,150,50,40,"Bäume, ""left"" side"
6,1,76.5,94.25,45,61,
9,7,,,,,
"""


def run(*arguments):
    subprocess.run([sys.executable, "-m", "tracker", *arguments], cwd=WRITTEN, check=True)


def write_json(name, groups):
    """Two levels of keys, and one line for each entry of the second."""
    blocks = (
        f' "{group}": {{\n' + ",\n".join(f'  "{k}": {json.dumps(v)}' for k, v in entries.items()) + "\n }"
        for group, entries in groups.items()
    )
    (WRITTEN / name).write_text("{\n" + ",\n".join(blocks) + "\n}\n")


WRITTEN.mkdir()
write_json("names.json", {module: surface.public_names(module) for module in surface.MODULES})
write_json("commands.json", surface.commands())

with tempfile.TemporaryDirectory() as folder:
    marks = Path(folder, "marks.csv")
    marks.write_text(MARKS, encoding="utf-8")
    outputs = ["--out", "boxes:boxes.csv", "--out", "tracks.csv"]
    run("track", BALLOON, "--tracker", "kcf", "--end", "12", "--boxes", marks, *outputs)

run("bench", BALLOON, "--tracker", "kcf", "--out", "benchmark")
for drawn in [*WRITTEN.glob("benchmark/*.png"), WRITTEN / "benchmark" / "report.html"]:
    drawn.unlink()  # large, and nothing reads them

for preset in ("csk", "dcf", "kcf"):
    steps = tracker.track(BALLOON, (73, 98, 44, 59), tracker=preset, paper=True)
    rows = (",".join(f"{value:.4f}" for value in step.box) + "\n" for step in steps)
    (WRITTEN / f"paper-{preset}.txt").write_text("".join(rows))
