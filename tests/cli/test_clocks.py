"""Speeds go by the time and the scale that the file records."""

import csv
import io
import json
from pathlib import Path

import numpy as np
import pytest
import tifffile

from tests.media.footage import ffmpeg, flat, read, save, values
from tests.results import throw
from tracker import Project
from tracker.base.opencv import cv2
from tracker.media.sources import open_source


def cells(places):
    """A bright spot at each (x, y)."""
    spots = [cv2.circle(np.zeros((120, 200), np.float32), place, 9, 3000, -1) for place in places]
    return np.uint16([400 + cv2.GaussianBlur(spot, (0, 0), 2) for spot in spots])


def motion(run, *arguments, box="18,18,24,24"):
    done = run("track", *arguments, "--box", box, "--out", "motion:-")
    assert done.status == 0, done.lines
    rows = list(csv.DictReader(io.StringIO(done.out)))
    return {name: np.array([float(row[name]) for row in rows]) for name in ("vx", "vy", "ay")}, rows[0][
        "unit"
    ]


def imagej(**metadata):
    return {"imagej": True, "resolution": (2, 4), "metadata": {"axes": "TYX", **metadata}}


def ome(**metadata):
    return {"ome": True, "metadata": {"axes": "TYX", **metadata}}


@pytest.mark.parametrize("way", [(), ("--both-ways",)])
@pytest.mark.parametrize(
    ("options", "flags", "velocity", "unit"),
    [
        (imagej(finterval=3, unit="um"), "", (0.5, -0.25), "µm"),
        (imagej(finterval=0.05, tunit="min", unit="\\u00B5m"), "", (0.5, -0.25), "µm"),
        (imagej(finterval=3, unit="pixel"), "", (1, -1), "px"),
        (imagej(finterval=3, unit="um"), "--fps 1 --ruler 0,0,0,4,1mm", (1.5, -0.75), "mm"),
        (
            ome(
                TimeIncrement=3000,
                TimeIncrementUnit="ms",
                PhysicalSizeX=0.5,
                PhysicalSizeY=250,
                PhysicalSizeYUnit="nm",
            ),
            "",
            (0.5, -0.25),
            "µm",
        ),
        (ome(TimeIncrement=1, Plane={"DeltaT": list(range(7, 52, 3))}), "", (1, -1), "px"),
        ({"resolution": (2e4, 4e4), "resolutionunit": "CENTIMETER"}, "--fps 1", (1.5, -0.75), "µm"),
        ({"resolution": (300, 300), "resolutionunit": "INCH"}, "--fps 1", (3, -3), "px"),
    ],
)
def test_a_stack_is_measured_by_what_it_records_unless_the_user_says_otherwise(
    run, options, flags, velocity, unit, way
):
    tifffile.imwrite("cells.tif", cells((30 + 3 * i, 30 + 3 * i) for i in range(15)), **options)
    found, found_unit = motion(run, "cells.tif", *flags.split(), *way)
    assert (np.median(found["vx"]), np.median(found["vy"]), found_unit) == (
        *(pytest.approx(part, rel=0.03) for part in velocity),
        unit,
    )


@pytest.mark.parametrize("source", ["cells.tif", "frames", "raw.mjpeg"])
def test_motion_is_refused_where_no_time_is_recorded_and_tracking_is_not(run, source):
    pictures = cells((30 + i, 30) for i in range(5))
    tifffile.imwrite("cells.tif", pictures, imagej=True, metadata={"axes": "TYX", "fps": 7})
    paths = [
        save(Path(f"frames/{index}.jpg"), np.uint8(picture // 16)) for index, picture in enumerate(pictures)
    ]
    Path("raw.mjpeg").write_bytes(b"".join(path.read_bytes() for path in paths))
    done = run("track", source, "--box", "18,18,24,24", "--out", "motion:a.csv")
    assert (done.status, "--fps" in done.lines[0], Path("a.csv").exists()) == (1, True, False)
    assert run("track", source, "--box", "18,18,24,24", "--out", "a.csv", "--plot", "a.png").status == 0


def test_a_raw_stream_goes_by_the_rate_that_it_states(folder):
    ffmpeg("raw.h264", pictures=[np.dstack([flat(0)] * 3)] * 4, fps=50)
    assert [frame.time for frame in read("raw.h264")] == pytest.approx([0, 0.02, 0.04, 0.06])


def test_time_follows_the_numbers_of_a_folder_with_pictures_missing(run):
    numbers = [*range(15), *range(25, 40)]
    for number, picture in zip(numbers, cells((30 + number, 30) for number in numbers), strict=True):
        save(Path(f"frames/cam2_{number + 100:04}.png"), picture)
    assert [frame.time * 10 for frame in read("frames", fps=10)] == pytest.approx(numbers)
    assert motion(run, "frames", "--fps", 10)[0]["vx"] == pytest.approx(10, abs=2)


@pytest.mark.parametrize(
    ("names", "steps"),
    [
        ("0 5 10 20", [0, 1, 2, 4]),
        ("a_115958 a_115959 a_120000", [0, 1, 2]),
        ("0 33 67 100", [0, 1, 2, 3]),
        ("a b", [0, 1]),
    ],
)
def test_names_count_in_their_usual_step(folder, names, steps):
    for name in names.split():
        save(Path(f"frames/{name}.png"), flat(0))
    assert [frame.time for frame in read("frames", fps=1)] == steps


@pytest.mark.parametrize(
    "flags",
    [
        [
            "-vf",
            "setpts=8*PTS",
            "-r",
            30,
            "-movflags",
            "use_metadata_tags",
            "-metadata",
            "com.android.capture.fps=240.0",
        ],
        ["-vf", "fps=30", "-movflags", "use_metadata_tags", "-metadata", "com.android.capture.fps=30.0"],
        ["-vf", "fps=24,fps=30"],
        ["-vf", "fps=30,fps=60"],
    ],
    ids=["slow motion", "tagged but ordinary", "24 to 30", "30 to 60"],
)
def test_gravity_is_right_however_the_video_was_retimed(run, flags):
    times = np.arange(216) / 240
    pictures = np.full((len(times), 240, 320, 3), 90, np.uint8)
    for picture, t in zip(pictures, times, strict=True):
        centre = round(16 * (30 + 280 * t)), round(16 * (210 - 100 * (4.4 * t - throw.G / 2 * t**2)))
        cv2.circle(picture, centre, 16 * 12, (40, 200, 250), -1, cv2.LINE_AA, 4)
    path = ffmpeg(*flags, "-pix_fmt", "yuv420p", "throw.mp4", pictures=pictures, fps=240)
    box = cv2.boundingRect(np.uint8(read(path)[0].image[..., 2] > 170))
    found, _ = motion(
        run, path, "--ruler", "0,0,100,0,1m", box=",".join(map(str, np.add(box, (-3, -3, 6, 6))))
    )
    assert np.median(found["ay"]) == pytest.approx(-throw.G, rel=0.03)
    assert found["vx"] == pytest.approx(2.8, rel=0.05)


def test_an_acquisition_that_was_stopped_early_gives_the_frames_that_it_took(folder):
    listed = tifffile.OmeXml()
    listed.addimage(np.uint8, (10, 24, 32), (10, 1, 1, 24, 32, 1), axes="TYX", TimeIncrement=2)
    with tifffile.TiffWriter("a.ome.tif") as file:
        for level in range(4):
            file.write(flat(level), description=None if level else listed.tostring(), metadata=None)
    assert values("a.ome.tif") == [0, 1, 2, 3]
    with open_source("a.ome.tif") as source:
        assert source.times.tolist() == [0, 2, 4, 6]


@pytest.mark.parametrize("way", [(), ("--both-ways",)])
def test_a_source_that_records_no_time_is_given_none(run, way):
    tifffile.imwrite("cells.tif", cells((30 + i, 30) for i in range(5)))
    command = ("track", "cells.tif", "--box", "18,18,24,24", "--out", "a.csv", "--out", "a.jsonl", *way)
    for flags, cell, value in (((), "", None), (("--fps", 8), "0.5", 0.5)):
        assert run(*command, *flags).status == 0
        assert list(csv.DictReader(Path("a.csv").read_text().splitlines()))[4]["time"] == cell
        assert json.loads(Path("a.jsonl").read_text().splitlines()[4])["time"] == value


def test_a_projects_table_has_no_time_until_it_is_given_a_rate():
    project = Project(list(cells((30 + i, 30) for i in range(3))), "fast")
    project.mark(0, (18, 18, 24, 24))
    assert np.isnan(project.table()["time"]).tolist() == [True] * 3
    project.fps = 8
    assert project.table()["time"].tolist() == [0, 0.125, 0.25]
