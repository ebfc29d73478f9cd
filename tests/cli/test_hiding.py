"""Whatever was marked is hidden, in everything that the run writes."""

from pathlib import Path

import pytest

from tests.media.footage import Camera, encode, read
from tests.runs.clips import frames, true_box
from tracker import Project
from tracker.base.opencv import cv2
from tracker.window.events import Key
from tracker.window.player import Player

HIDE = "track", "square.mp4", "--tracker", "kcf", "--effect", "fill"


@pytest.fixture(autouse=True)
def _square(folder):
    encode("square.mp4", frames(40))


def text(box):
    return ",".join(map(str, box))


def is_black(picture, box):
    x, y, w, h = map(round, box)
    return picture[y : y + h, x : x + w].max() < 25


def hidden(video="a.mp4", start=0):
    return [is_black(frame.image, true_box(start + frame.index)) for frame in read(video)]


@pytest.mark.parametrize("way", [(), ("--both-ways",)])
@pytest.mark.parametrize(("marked", "start", "end"), [(30, 0, 40), (30, 0, 20), (5, 15, 40), (39, 10, 11)])
def test_a_target_is_hidden_in_the_whole_range_wherever_it_was_marked(run, way, marked, start, end):
    Path("b.csv").write_text(f"{marked},1,{text(true_box(marked))}\n")
    done = run(
        *HIDE, *way, "--boxes", "b.csv", "--start", start, "--end", end, "--video", "a.mp4", "--out", "a.csv"
    )
    assert (done.status, hidden(start=start)) == (0, [True] * (end - start))
    assert len(Path("a.csv").read_text().splitlines()) == 1 + end - start


def test_a_saved_project_keeps_a_mark_that_is_beyond_its_range(run):
    Path("b.csv").write_text(f"30,1,{text(true_box(30))}\n")
    run("track", "square.mp4", "--boxes", "b.csv", "--end", 20, "--out", "project:a.json")
    Project.load("a.json").export(video="a.mp4", effect="fill")
    assert hidden() == [True] * 20


def test_a_source_that_is_read_once_refuses_a_mark_that_it_would_leave_out(run, monkeypatch):
    Camera(monkeypatch)
    Path("b.csv").write_text("0,1,5,5,20,20\n9,2,50,5,20,20\n")
    done = run("track", 0, *HIDE[2:], "--boxes", "b.csv", "--end", 5, "--video", "a.mp4")
    assert (done.status, "target 2 is marked on frame 9" in done.lines[0]) == (1, True)


def test_a_track_of_ellipses_is_hidden(run):
    x, y, w, h = true_box(10)
    shape = f'<ellipse frame="10" cx="{x + w / 2}" cy="{y + h / 2}" rx="{w / 2}" ry="{h / 2}"/>'
    Path("b.xml").write_text(f'<annotations><track id="0" label="face">{shape}</track></annotations>')
    run(*HIDE, "--boxes", "b.xml", "--video", "a.mp4")
    assert hidden() == [True] * 40


def test_data_sets_and_the_plot_get_the_hidden_pictures(run, monkeypatch):
    backdrops = []
    monkeypatch.setattr(
        "tracker.results.drawing.plot.Plot._draw_picture", lambda _, panel, image: backdrops.append(image)
    )
    outputs = "--plot", "a.png", "--out", "coco:c", "--out", "yolo:y"
    assert run(*HIDE, "--box", text(true_box(0)), *outputs).status == 0
    pictures = {path: cv2.imread(str(path)) for path in Path().glob("?/images/*")}
    assert len(pictures) == 80 and is_black(*backdrops, true_box(0))
    assert all(is_black(picture, true_box(int(path.stem[-6:]))) for path, picture in pictures.items())


def test_a_box_and_a_files_target_are_two_targets_whatever_its_id(run):
    plate = 110, 85, 30, 20
    Path("b.csv").write_text(f"20,1,{text(plate)},plate\n")
    run(*HIDE, "--box", text(true_box(0)), "--boxes", "b.csv", "--video", "a.mp4")
    assert hidden() == [True] * 40 and is_black(read("a.mp4")[20].image, plate)


def test_a_files_target_does_not_take_over_a_projects_that_has_another_label(run):
    project = Project("square.mp4", "kcf")
    project.mark(0, true_box(0), label="face")
    project.save("a.json")
    Path("b.csv").write_text("20,1,110,85,30,20,plate\n")
    done = run("track", "a.json", "--boxes", "b.csv")
    assert (done.status, "id 1 is 'face' in the project and 'plate' in b.csv" in done.lines[0]) == (1, True)


def test_a_box_drawn_in_the_window_hides_earlier_frames_and_the_windows_recording(run, monkeypatch):
    def user(pipeline, hiding):
        for _ in range(21):
            pipeline.advance()
        pipeline.targets.add(true_box(20))
        player = Player(pipeline, hiding=hiding)
        player.handle(Key("r"))
        player.close()

    monkeypatch.setattr("tracker.window.display.check_display", lambda: None)
    monkeypatch.setattr("tracker.window.loop.run_live", user)
    assert run(*HIDE, "--show", "--video", "a.mp4").status == 0
    assert hidden() == [True] * 40 and hidden(*Path().glob("recording-*"), start=20) == [True]
