"""Whole jobs, done with the mouse and the keys in Chromium, against the real server."""

import csv
import json
import re
import signal
import zipfile

import numpy as np
import pytest
import tifffile
from playwright.sync_api import expect

from tests.editor.driver import CHROMIUM, Tab, chromium, command
from tests.media.footage import encode, numbered, read, save, scene
from tracker import Box, Project
from tracker.base.box import iou
from tracker.base.opencv import cv2

pytestmark = pytest.mark.skipif(
    not CHROMIUM, reason="the editor's page is tested in chromium, which is not on PATH"
)


@pytest.fixture(scope="module")
def browser():
    with chromium() as browser:
        yield browser


@pytest.fixture
def open_tab(browser):
    tabs = []
    yield lambda address: tabs.append(Tab(browser, address, (1024, 640))) or tabs[-1]
    for tab in tabs:
        tab.page.close()
    assert [fault for tab in tabs for fault in tab.faults] == []


def truth(frame, number=0):
    return scene(3).boxes(frame)[number]


def saved(source):
    return Project.load(source.with_suffix(".track.json")).snapshot().edits


def rows_of(path):
    return list(csv.DictReader(path.read_text("utf-8").splitlines()))


def pixel(tab, point):
    """The colour that the stage shows at a point of the picture."""
    return tab.page.evaluate(
        """async (point) => {
            const { stage, toScreen } = await import("./viewport.js");
            return [...stage.getContext("2d").getImageData(...toScreen(point), 1, 1).data.slice(0, 3)];
        }""",
        point,
    )


def test_label_three_objects_repair_a_drift_and_load_the_export(open_tab, serve, tmp_path):
    # On frame 15 the first balloon leaps and leaves a double behind, which any tracker will follow.
    images = list(scene(3))
    for image in images[15:]:
        image[120:, 160:] = image[:120, :160]

    def place(frame, number):
        x, y, w, h = box = truth(frame, number)
        return Box(x + 160, y + 120, w, h) if frame >= 15 and number == 0 else box

    source = encode(tmp_path / "clip.mp4", images)
    tab = open_tab(serve(source))
    expect(tab["#hint"]).to_contain_text("Drag a box")
    labels = ["red", "<img src=x onerror=alert(1)>", "größte, 气球"]
    tab.go(5)
    for number, label in enumerate(labels):
        tab.draw(place(5, number))
        tab.name(label)
    assert [name.input_value() for name in tab["#rows input"].all()] == labels
    expect(tab["#rows img"]).to_have_count(0)
    drifted = Project.load(tmp_path / "clip.track.json").table()
    assert drifted["cx"][drifted["id"] == 1].max() < 160

    tab.go(15)
    tab.drag(truth(15).center, place(15, 0).center)
    tab.settle()
    assert [sorted(target.marks) for target in saved(source).targets.values()] == [[5, 15], [5], [5]]

    with zipfile.ZipFile(tab.export("COCO", tmp_path)) as archive:
        (index,) = [json.loads(archive.read(name)) for name in archive.namelist() if name.endswith(".json")]
        assert sum(name.endswith(".jpg") for name in archive.namelist()) == 30
    assert sorted(category["name"] for category in index["categories"]) == sorted(labels)
    rows = rows_of(tab.export("Tracks (CSV)", tmp_path))
    assert len(rows) == 90
    for row in rows:
        box = Box(*(float(row[key]) for key in "xywh"))
        assert iou(box, place(int(row["frame"]), int(row["id"]) - 1)) > 0.6, row


def test_measure_a_throw(open_tab, serve, tmp_path):
    def ball(frame):  # at 100 pixels a metre and 50 frames a second, from the origin at (30, 200)
        seconds = frame / 50
        return 30 + 300 * seconds, 200 - 100 * (4 * seconds - 9.81 / 2 * seconds**2)

    images = [np.full((240, 320, 3), 200, np.uint8) for _ in range(40)]
    for frame, image in enumerate(images):
        cv2.circle(
            image, [round(16 * value) for value in ball(frame)], 160, (30, 60, 220), -1, cv2.LINE_AA, 4
        )
    tab = open_tab(serve(encode(tmp_path / "throw.mp4", images, fps=50)))
    tab.go(20)
    tab.draw((ball(20)[0] - 12, ball(20)[1] - 12, 25, 25))
    tab.press("r")
    tab.drag((100, 220), (250, 220))
    tab["#ruler-length"].fill("1,500")
    tab.press("Enter")
    expect(tab["#ruler-length:invalid"]).to_be_visible()
    tab["#ruler-length"].fill("1,5")
    tab.press("Enter")
    expect(tab["#plots"]).to_be_visible()
    tab.press("o")
    tab.page.mouse.click(*tab.on_screen((30, 200)))
    tab.settle()

    rows = rows_of(tab.export("Motion (CSV)", tmp_path))
    assert np.median([float(row["ay"]) for row in rows]) == pytest.approx(-9.81, rel=0.05)
    assert (float(rows[20]["x"]), float(rows[20]["y"])) == pytest.approx((1.2, 0.815), abs=0.02)
    assert float(rows[20]["speed"]) == pytest.approx(3, rel=0.05)
    tab.press("Escape")
    for frame in (20, 5):
        tab.go(frame)
        for name, unit in ("x", "m"), ("y", "m"), ("speed", "m/s"):
            value, shown_unit = tab[f"#plot-{name} output"].inner_text().split()
            assert (float(value), shown_unit) == (pytest.approx(float(rows[frame][name]), abs=0.002), unit)


def test_pictures_have_no_speed_until_their_rate_is_typed_and_the_marks_stay(open_tab, serve, tmp_path):
    for frame in range(12):
        image = np.full((120, 240, 3), 90, np.uint8)
        save(tmp_path / f"shots/{frame}.png", cv2.circle(image, (40 + 3 * frame, 60), 10, (30, 60, 220), -1))
    tab = open_tab(serve(tmp_path / "shots"))
    tab.draw((28, 48, 25, 25))
    tab.go(6)
    tab["[data-command=plots]"].click()
    expect(tab["#plots-note"]).to_contain_text("records no times")
    expect(tab["#plot-x output"]).to_contain_text("px")
    expect(tab["#plot-speed output"]).not_to_contain_text("px")
    tab["#fps"].fill("20")
    tab.press("Enter")
    expect(tab["#time"]).to_have_text("0:00.30")
    expect(tab["#plot-speed output"]).to_contain_text("px/s")
    assert float(tab["#plot-speed output"].inner_text().split()[0]) == pytest.approx(60, rel=0.05)
    assert Project.load(tmp_path / "shots.track.json").fps == 20


def test_blur_a_face_and_be_told_where_it_shows(open_tab, serve, tmp_path):
    images = [np.full((120, 240, 3), 90, np.uint8) for _ in range(30)]
    for frame, image in enumerate(images):
        x = 50 + 4 * frame
        cv2.ellipse(image, (x, 60), (20, 26), 0, 0, 360, (150, 180, 230), -1)
        cv2.ellipse(image, (x, 68), (10, 7), 0, 0, 180, (40, 40, 150), 2)
        for eye in (-8, 8):
            cv2.circle(image, (x + eye, 53), 3, (20, 20, 20), -1)
    tab = open_tab(serve(encode(tmp_path / "face.mp4", images)))
    tab.go(10)
    tab.draw((70, 34, 40, 52))
    tab.go(24)
    tab.button("End here").click()
    tab.settle()
    blurred = read(tab.export("Video, targets blurred", tmp_path))
    expect(tab["#export-problems"]).to_contain_text(re.compile(r"uncovered in frames \d+-29"))

    def detail(image, frame):
        return np.abs(np.diff(image[45:78, 37 + 4 * frame : 63 + 4 * frame].astype(int), axis=1)).max()

    assert len(blurred) == 30
    assert all(detail(one.image, one.index) < detail(images[0], 0) / 5 for one in blurred[:24])
    assert detail(blurred[29].image, 29) > detail(images[0], 0) / 2


def test_kill_the_server_and_reopen(open_tab, clip):
    with command(clip.name, folder=clip.parent) as (process, address):
        tab = open_tab(address)
        tab.draw(truth(0))
        tab.name("kept")
        tab.go(20)
        tab.press("e")
        expect(tab.button("Resume here")).to_be_visible()
        process.kill()
        process.wait()
        tab.press("Shift+Delete")
        expect(tab["#notice"]).to_contain_text("That edit was not made")
        expect(tab["#problem"]).to_contain_text("not answering")
    with command(clip.name, folder=clip.parent) as (process, address):
        tab = open_tab(address)
        expect(tab["#rows input"]).to_have_value("kept")
        assert [row["frame"] for row in rows_of(tab.export("Tracks (CSV)", clip.parent))] == list(
            map(str, range(20))
        )
        process.send_signal(signal.SIGINT)
        assert process.wait(60) == 0
        assert process.stdout.read() == ""


def test_every_edit_can_be_undone_and_redone_and_shows_in_a_second_tab(open_tab, serve, clip):
    address = serve(clip)
    tab, states = open_tab(address), []

    def note():
        tab.settle()
        edits = saved(clip)
        return edits.spec, edits.targets

    tab.draw(truth(0))
    states.append(note())
    x, y, w, h = truth(0)
    tab.drag((x + w, y + h), (x + w + 5, y + h + 3))
    states.append(note())
    assert states[-1][1][1].marks[0] == pytest.approx((x, y, w + 5, h + 3), abs=1)
    tab.go(10)
    tab.press("e")
    states.append(note())
    tab.go(20)
    tab.button("Resume here").click()
    tab.draw(truth(20))
    states.append(note())
    tab.press("[")
    tab.shows(10)
    tab.press("Delete")
    states.append(note())
    tab["#preset"].select_option("kcf")
    states.append(note())
    tab.press("Shift+Delete")
    states.append(note())
    assert [sorted(targets[1].marks) for _, targets in states[2:5]] == [[0, 10], [0, 10, 20], [0, 20]]
    assert states[-1] == ("kcf", {})

    second = open_tab(address)
    tab.page.reload()
    tab.shows(0)
    for keys, expected in ("Control+z", states[-2::-1]), ("Control+Shift+z", states[1:-1]):
        for state in expected:
            tab.press(keys)
            assert note() == state
    expect(second["#rows li"]).to_have_count(1)
    expect(second["#preset"]).to_have_value("kcf")


def test_one_key_goes_to_a_doubt_and_another_accepts_it(open_tab, serve, tmp_path):
    images = [image * (not 12 <= frame < 18) for frame, image in enumerate(scene(3))]
    tab = open_tab(serve(encode(tmp_path / "clip.mp4", images)))
    tab.draw(truth(0))
    doubts = Project.load(tmp_path / "clip.track.json").doubts()
    expect(tab["#doubt-count"]).to_have_text(str(len(doubts)))
    tab.press("d")
    for doubt in doubts:  # Accepting one goes on to the next.
        tab.shows(doubt.frame)
        expect(tab["#hint"]).to_contain_text(doubt.why)
        tab.press("a")
        tab.settle()
    expect(tab.button("Next doubt")).to_be_disabled()
    assert Project.load(tmp_path / "clip.track.json").doubts() == []


def test_a_target_can_be_started_on_a_frame_before_its_box(open_tab, serve, tmp_path):
    tab = open_tab(serve(encode(tmp_path / "clip.mp4", scene(3))))
    tab.press("Shift+ArrowRight")
    tab.shows(10)
    tab.draw(truth(10))
    for _ in range(4):
        tab.press("ArrowLeft")
    tab.shows(6)
    tab.press("s")
    tab.settle()
    assert Project.load(tmp_path / "clip.track.json").table()["frame"][:5].tolist() == [6, 7, 8, 9, 10]


def test_the_picture_is_that_of_the_frame_however_it_is_reached(open_tab, serve, tmp_path):
    tab = open_tab(serve(encode(tmp_path / "clip.mp4", numbered(), "-g", 25)))

    def check(frame):
        tab.shows(frame)
        assert sum((pixel(tab, (16 * bit + 8, 8))[0] > 128) << bit for bit in range(6)) == frame

    for key, frame in (
        ("End", 59),
        ("ArrowLeft", 58),
        ("Shift+ArrowLeft", 48),
        ("ArrowRight", 49),
        ("Space", 59),
    ):
        tab.press(key)
        check(frame)
    lane = tab["#scale"].bounding_box()
    tab.page.mouse.move(lane["x"] + lane["width"] * 0.9, lane["y"] + 5)
    tab.page.mouse.down()
    tab.page.mouse.move(lane["x"] + lane["width"] * 7.5 / 60, lane["y"] + 5, steps=8)
    tab.page.mouse.up()
    check(7)
    tab.press("j")
    check(0)


def test_a_tiff_stack_is_zoomed_and_panned_to_its_exact_pixels(open_tab, serve, tmp_path):
    stack = np.random.default_rng(0).integers(0, 256, (5, 300, 400), np.uint8)
    tifffile.imwrite(tmp_path / "stack.tif", stack, imagej=True, metadata={"axes": "TYX"})
    tab = open_tab(serve(tmp_path / "stack.tif"))
    tab.press(*"++++++")
    before = tab.on_screen((200, 150))
    tab.drag((205, 153), (200, 150), button="right")
    assert tab.on_screen((205, 153)) == pytest.approx(before, abs=1)
    tab.go(3)
    assert [pixel(tab, (x + 0.5, 153.5))[0] for x in range(200, 210)] == list(stack[3, 153, 200:210])


def test_the_page_says_when_it_cannot_save_and_saves_once_it_can(open_tab, serve, clip):
    tab = open_tab(serve(clip))
    (obstacle := clip.with_suffix(".track.json")).mkdir()
    tab.draw(truth(0))
    expect(tab["#problem"]).to_contain_text("Your edits are not being saved. Cannot write")
    with tab.page.expect_download() as download:
        tab["#rescue"].click()
    assert download.value.suggested_filename == obstacle.name
    download.value.save_as(clip.with_name("copy.json"))
    obstacle.rmdir()
    tab.button("Try again").click()
    expect(tab["#saving"]).to_have_text("Saved")
    assert saved(clip).targets == Project.load(clip.with_name("copy.json")).snapshot().edits.targets != {}
