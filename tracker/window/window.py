"""OpenCV's window: pictures in, events out."""

import sys
from contextlib import suppress

import numpy as np

from tracker.base.opencv import cv2
from tracker.window.events import Event, Key, Mouse, MouseAction

_NAME = "kcf-tracker"
_KEYS = {27: "esc", 32: "space"}
_RIGHT_ARROW = {0xFF53, 0x270000, 0xF703, 0x1000014}  # on X11, Windows and macOS, and as Qt's own code
_FIRST_QT_CODE = 0x1000000  # Shift, for one, would pass for a space in its low bits
_ACTIONS: dict[int, MouseAction] = {
    cv2.EVENT_LBUTTONDOWN: "press",
    cv2.EVENT_LBUTTONDBLCLK: "press",  # a quick second press comes as this alone
    cv2.EVENT_MOUSEMOVE: "move",
    cv2.EVENT_LBUTTONUP: "release",
    cv2.EVENT_RBUTTONDOWN: "right-click",
    cv2.EVENT_RBUTTONDBLCLK: "right-click",
}


class Window:
    """The one window. Call `check_display` first, and stay on the main thread, as macOS demands."""

    def __init__(self) -> None:
        self._events: list[Event] = []
        self._held: Mouse | None = None  # where the left button was last seen down
        # Under the default flags Qt keeps the right button for a menu, and its toolbar shifts coordinates.
        cv2.namedWindow(_NAME, cv2.WINDOW_GUI_NORMAL | cv2.WINDOW_AUTOSIZE)
        cv2.setMouseCallback(_NAME, self._on_mouse)
        self._signs_at_first = _signs_of_life()

    @property
    def is_open(self) -> bool:
        """False once the user has closed it."""
        return _signs_of_life() >= self._signs_at_first

    def show(self, picture: np.ndarray) -> None:
        """Put up a BGR picture. It appears during the next `wait`."""
        if self.is_open:  # or imshow would open a new one
            cv2.imshow(_NAME, picture)

    def wait(self, seconds: float) -> None:
        """Let the window paint and gather events, for that long or until a key is pressed."""
        # Not waitKey, which keeps a key's low byte alone, and so takes the left arrow for Q.
        if key := _key(cv2.waitKeyEx(max(round(seconds * 1000), 1))):
            self._events.append(key)

    def take_events(self) -> list[Event]:
        """The events since the last call, oldest first."""
        events, self._events = self._events, []
        return events

    def close(self) -> None:
        """Take the window away."""
        with suppress(cv2.error):
            cv2.destroyWindow(_NAME)
            cv2.waitKey(1)

    def _on_mouse(self, event: int, x: int, y: int, flags: int, _: object) -> None:
        # Only queued: OpenCV would swallow an error raised in here.
        if event not in _ACTIONS:
            return
        mouse = Mouse(_ACTIONS[event], x, y)
        if self._held and mouse.action == "move" and not flags & cv2.EVENT_FLAG_LBUTTON:
            mouse = self._held._replace(action="release")  # macOS reports no release outside the picture
        if mouse.action == "release":
            self._held = None
        elif mouse.action == "press" or (self._held and mouse.action == "move"):
            self._held = mouse
        self._events.append(mouse)


def _key(code: int) -> Key | None:
    """The key with a code, if it is one that the window could use."""
    plain = code & 0xFFFF if code < _FIRST_QT_CODE else 0  # GTK adds Num Lock and the like above that
    if {code, plain} & _RIGHT_ARROW:
        return Key("right")
    return Key(_KEYS.get(plain) or chr(plain).lower()) if 0 < plain < 128 else None


def _signs_of_life() -> set[int]:
    """The properties that the window has. Each GUI back end knows some of them, until it is closed."""
    least = 0 if sys.platform == "darwin" else 1  # there, a minimised window has the property, but as 0
    try:
        return {
            p
            for p in (cv2.WND_PROP_VISIBLE, cv2.WND_PROP_AUTOSIZE)
            if cv2.getWindowProperty(_NAME, p) >= least
        }
    except cv2.error:
        return set()
