"""The loop that joins a pipeline to the window."""

import logging
import threading
from contextlib import ExitStack, closing

from tracker.results.drawing.effects import Effect
from tracker.runs.pipeline import Pipeline
from tracker.window.player import Player
from tracker.window.screen import Screen, fitting_scale
from tracker.window.window import Window

_LONGEST_WAIT = 0.02  # seconds, so that a drag follows the pointer on a paused or slow picture


def run_live(pipeline: Pipeline, hiding: Effect | None = None) -> None:
    """Play a pipeline in the window until it is stopped or the user quits. The caller closes it.

    `hiding` is applied to whatever the user records.
    """
    first = pipeline.advance()
    if first is None:
        return
    height, width = first.image.shape[:2]
    with ExitStack() as stack:
        player = stack.enter_context(closing(Player(pipeline, fitting_scale(width, height), hiding=hiding)))
        window = stack.enter_context(closing(Window()))
        screen = Screen(player)
        logger, handler = logging.getLogger("tracker"), _Notices(player, screen, window)
        logger.addHandler(handler)
        stack.callback(logger.removeHandler, handler)

        shown = None
        while not (player.finished or pipeline.stopped):
            if shown != (player.frame, player.notice):
                shown = player.frame, player.notice
                window.show(screen.draw())
            window.wait(min(player.seconds_to_next, _LONGEST_WAIT))
            for event in window.take_events():
                player.handle(event)
                shown = None
            if not window.is_open:
                break
            player.tick()


class _Notices(logging.Handler):
    """Shows warnings in the window, which is where the user is looking."""

    def __init__(self, player: Player, screen: Screen, window: Window) -> None:
        super().__init__(logging.WARNING)
        self._player, self._screen, self._window = player, screen, window

    def emit(self, record: logging.LogRecord) -> None:
        self._player.say(record.getMessage())
        # At once where that is allowed, because what follows, such as compiling, may hold up the loop.
        if threading.current_thread() is threading.main_thread():
            self._window.show(self._screen.with_notice(record.getMessage()))
            self._window.wait(_LONGEST_WAIT)
