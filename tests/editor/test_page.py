"""The page's pictures, its files, and what it does when the server or the disk fails."""

import shutil
import signal

import numpy as np
import pytest
import tifffile
from playwright.sync_api import expect

from tests.editor.driver import command, rows_of, saved, truth
from tests.media.footage import encode, numbered
from tracker import Project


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
        expect(tab["#rows [type=text]"]).to_have_value("kept")
        assert [row["frame"] for row in rows_of(tab.export("Tracks (CSV)", clip.parent))] == list(
            map(str, range(20))
        )
        process.send_signal(signal.SIGINT)
        assert process.wait(60) == 0
        assert process.stdout.read() == ""


def test_the_picture_is_that_of_the_frame_however_it_is_reached(open_tab, serve, tmp_path):
    tab = open_tab(serve(encode(tmp_path / "clip.mp4", numbered(), "-g", 25)))

    def check(frame):
        tab.shows(frame)
        assert sum((tab.pixel((16 * bit + 8, 8))[0] > 128) << bit for bit in range(6)) == frame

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
    assert [tab.pixel((x + 0.5, 153.5))[0] for x in range(200, 210)] == list(stack[3, 153, 200:210])


def test_the_page_says_when_it_cannot_save_and_saves_once_it_can(open_tab, serve, clip):
    tab = open_tab(serve(clip))
    (obstacle := clip.with_suffix(".track.json")).mkdir()
    tab.draw(truth(0))
    expect(tab["#problem"]).to_contain_text("Your edits are not being saved. Cannot write")
    rescued = tab.download(tab["#rescue"], clip.parent / "downloads")
    assert rescued.name == obstacle.name
    rescued.rename(clip.with_name("copy.json"))
    obstacle.rmdir()
    tab.button("Try again").click()
    expect(tab["#saving"]).to_have_text("Saved")
    copy = Project.load(clip.with_name("copy.json")).snapshot().edits
    assert saved(clip).targets[1].marks == copy.targets[1].marks != {}


def test_while_it_plays_each_picture_is_that_of_the_frame_whose_boxes_are_drawn(open_tab, serve, tmp_path):
    tab = open_tab(serve(encode(tmp_path / "clip.mp4", numbered(), "-g", 25)))
    tab.page.evaluate(
        """async () => {
            const { onUpdate, store } = await import("./store.js");
            const { stage, toScreen } = await import("./viewport.js");
            const context = stage.getContext("2d");
            const lit = (bit) => context.getImageData(...toScreen([16 * bit + 8, 8]), 1, 1).data[0] > 128;
            const number = () => [0, 1, 2, 3, 4, 5].reduce((sum, bit) => sum + (lit(bit) << bit), 0);
            window.seen = [];
            onUpdate(() => store.direction && seen.push([store.frame, number()]));
        }"""
    )
    tab["#speed"].select_option("0.5")
    tab.press("Space")
    tab.shows(59)
    frames, pictures = zip(*tab.page.evaluate("seen"), strict=True)
    assert frames == pictures and len(set(frames)) > 2


def test_another_video_is_opened_in_every_tab(open_tab, serve, clip):
    (clip.parent / "day 2").mkdir()
    other = shutil.copy(clip, clip.parent / "day 2/<b>.mp4")
    first, second = open_tab(address := serve(clip)), open_tab(address)
    first.draw(truth(0))
    first.button("Open…").click()
    first.button("day 2/").click()
    first.button("<b>.mp4").click()
    for tab in first, second:
        expect(tab["#name"]).to_have_text("<b>.mp4")
    second.shows(0)
    second.draw(truth(0, 1))
    assert [len(saved(one).targets) for one in (clip, other)] == [1, 1]


def test_the_page_says_when_a_project_was_set_aside(open_tab, serve, clip):
    tab = open_tab(serve(clip))
    clip.with_suffix(".track.json").write_text("someone else's")
    tab.draw(truth(0))
    expect(tab["#news"]).to_contain_text("so it is kept as")
    tab.button("Dismiss").click()
    expect(tab["#news"]).to_be_hidden()
