"""What OpenCV's windows report on each system, played to `Window` through stand-ins for its calls."""

from types import SimpleNamespace

import pytest

from tracker.base.opencv import cv2
from tracker.window import window
from tracker.window.events import Key, Mouse


@pytest.fixture
def gui(monkeypatch):
    gui = SimpleNamespace(code=-1, properties={cv2.WND_PROP_VISIBLE: 1})
    monkeypatch.setattr(cv2, "namedWindow", lambda *arguments: None)
    monkeypatch.setattr(cv2, "setMouseCallback", lambda name, callback: setattr(gui, "mouse", callback))
    monkeypatch.setattr(cv2, "waitKeyEx", lambda milliseconds: gui.code)
    monkeypatch.setattr(cv2, "getWindowProperty", lambda name, key: gui.properties.get(key, -1))
    return gui


@pytest.mark.parametrize(
    ("codes", "events"),
    [
        ([0xFF51, 0xFF52, 0xFF54, 0xFF50, 0x250000, 0x260000, 0xF702, 0x1000020, -1], []),
        ([0xFF53, 0x10FF53, 0x270000, 0xF703, 0x1000014], [Key("right")]),
        ([ord("q"), ord("Q"), 0x100000 + ord("q")], [Key("q")]),
    ],
    ids=["other arrows, Home, Shift and no key", "the right arrow", "Q, with Shift or Num Lock"],
)
def test_a_key_is_known_by_its_whole_code(gui, codes, events):
    opened = window.Window()
    for gui.code in codes:
        opened.wait(0)
        assert opened.take_events() == events


@pytest.mark.parametrize(("platform", "stays_open"), [("darwin", True), ("linux", False)])
def test_a_hidden_window_is_minimised_on_macos_and_closed_elsewhere(gui, monkeypatch, platform, stays_open):
    monkeypatch.setattr(window, "sys", SimpleNamespace(platform=platform))
    opened = window.Window()
    gui.properties = {cv2.WND_PROP_VISIBLE: 0}
    assert opened.is_open == stays_open
    gui.properties = {}
    assert not opened.is_open


def test_a_drag_whose_release_went_unreported_ends_where_it_was_last_seen(gui):
    opened = window.Window()
    gui.mouse(cv2.EVENT_LBUTTONDOWN, 10, 10, cv2.EVENT_FLAG_LBUTTON, None)
    gui.mouse(cv2.EVENT_MOUSEMOVE, 90, 50, cv2.EVENT_FLAG_LBUTTON, None)
    gui.mouse(cv2.EVENT_MOUSEMOVE, 70, 80, 0, None)
    gui.mouse(cv2.EVENT_MOUSEMOVE, 60, 80, 0, None)
    assert opened.take_events()[2:] == [Mouse("release", 90, 50), Mouse("move", 60, 80)]
