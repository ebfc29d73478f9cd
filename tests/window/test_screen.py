"""What the window shows, with no window."""

from pathlib import Path

import numpy as np
import pytest

from tests.media.footage import Camera
from tracker.engine.spec import PRESET_NAMES
from tracker.window import screen as screen_module
from tracker.window.player import KEYS
from tracker.window.screen import Screen, fitting_scale
from tracker.window.style import text_width, wrap


@pytest.mark.parametrize(
    ("size", "scale"),
    [
        ((640, 480), 1),
        ((320, 240), 1),
        ((1280, 720), 0.75),
        ((3840, 2160), 1 / 4),
        ((1080, 1920), 9 / 32),
        ((64, 48), 5),
    ],
)
def test_frames_fit_a_laptop_and_are_large_enough_to_draw_on(sit_down, size, scale):
    assert fitting_scale(*size) == pytest.approx(scale)
    user = sit_down([np.zeros(size[::-1], np.uint8)], scale=scale)
    user.press("i")
    height, width, _ = Screen(user.player).draw().shape
    assert width <= 1366 and height <= 768 - 72  # A title bar and a task bar take the rest.


def test_a_camera_is_shown_mirrored_and_its_boxes_are_not(sit_down, monkeypatch):
    Camera(monkeypatch)
    user = sit_down(0)
    image, width = user.player.frame.image, user.player.frame.image.shape[1]
    np.testing.assert_array_equal(Screen(user.player).draw()[:100, :width], image[:100, ::-1])
    user.drag(10, 30, 50, 70)
    assert user.boxes == {1: (width - 50, 30, 40, 40)}
    changed = (Screen(user.player).draw()[:100, :width] != image[:100, ::-1]).any(axis=2)
    assert changed[70, 10:50].all() and not changed[:, width // 2 :].any()
    user.mouse("right-click", 30, 50)
    assert user.boxes == {}


def test_the_video_is_where_the_mouse_counts_from(user, scene):
    np.testing.assert_array_equal(Screen(user.player).draw()[:200, :480], scene.frame(0)[:200])


@pytest.mark.parametrize("width", [100, 320, 640, 1280])
def test_every_key_is_listed_in_full(sit_down, width, monkeypatch):
    written = set()

    def write(picture, text, left, top, colour=None):
        if left + text_width(text) <= picture.shape[1] and top + 20 <= picture.shape[0]:
            written.add(text.lower())

    monkeypatch.setattr(screen_module, "write", write)
    screen_module._draw_keys.cache_clear()
    Screen(sit_down([np.zeros((400, width), np.uint8)]).player).draw()
    screen_module._draw_keys.cache_clear()
    assert written >= {*KEYS, *(binding.label for binding in KEYS.values()), "drag", "right-click"}


@pytest.mark.parametrize("key", ["space", "t", "b", "p", "i", "m", "r"])
def test_each_key_shows_its_effect(user, key):
    user.drag(10, 30, 50, 70)
    user.drag(200, 30, 250, 70)
    screen = Screen(user.player)
    before = screen.draw()
    user.press(key)
    user.now += 10  # past any passing notice
    assert not np.array_equal(screen.draw(), before)


def test_a_drag_shows_while_it_is_under_way(user, scene):
    user.mouse("press", 100, 50)
    user.mouse("move", 200, 150)
    changed = (Screen(user.player).draw()[:200, :480] != scene.frame(0)[:200]).any(axis=2)
    assert changed[50, 100:200].all()
    assert changed[50:150, 200].all()
    assert not changed[60:140, 110:190].any()


@pytest.mark.parametrize("preset", PRESET_NAMES)
@pytest.mark.parametrize("deep", [False, True], ids=["colour", "12-bit grey"])
def test_the_inside_view_has_three_pictures(request, sit_down, scene, preset, deep):
    if preset == "neural":
        request.getfixturevalue("weights")
    frames = [scene.frame(index) for index in range(3)]
    user = sit_down([frame[..., 1].astype(np.uint16) * 16 for frame in frames] if deep else frames, preset)
    screen = Screen(user.player)
    user.press("i")
    empty = screen.draw()[:, 480:]
    user.drag(*scene.boxes(0)[0].xyxy)
    assert screen.draw().shape[1] == 480 + empty.shape[1]
    user.wait(2)
    changed = (screen.draw()[:, 480:] != empty).any(axis=2)
    assert [third.mean() > 0.3 for third in np.array_split(changed, 3)] == [True] * 3


def test_a_notice_wraps_between_words():
    text = "Compiling the tracker for this machine. It takes up to a minute, once."
    rows = wrap(text, 200)
    assert " ".join(rows) == text
    assert max(map(text_width, rows)) <= 200
    assert len(rows) in (3, 4)


def test_the_manual_has_every_key():
    page = (Path(__file__).parents[2] / "docs/usage.md").read_text("utf-8")
    assert [name for name in KEYS if f"`{name}`" not in page] == []
