"""What a user can do to the window."""

from typing import Literal, NamedTuple

MouseAction = Literal["press", "move", "release", "right-click"]


class Mouse(NamedTuple):
    """The left button, the pointer or the right button, at a pixel of the window."""

    action: MouseAction
    x: int
    y: int


class Key(NamedTuple):
    """A lower-case character, "space", "esc" or "right"."""

    name: str


Event = Mouse | Key
