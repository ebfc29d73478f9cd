import pytest

from tracker.media.demo.scene import Scene
from tracker.media.sources import open_source
from tracker.runs.pipeline import Pipeline
from tracker.window.events import Key, Mouse
from tracker.window.player import Player


class User:
    """Works a player by hand, on a clock that moves only when told to."""

    def __init__(self, pipeline, scale):
        self.now = 0.0
        pipeline.advance()
        self.player = Player(pipeline, scale, lambda: self.now)

    @property
    def boxes(self):
        return {target.id: target.box for target in self.player.frame.targets}

    def press(self, *keys):
        for key in keys:
            self.player.handle(Key(key))

    def mouse(self, action, x, y):
        self.player.handle(Mouse(action, round(x), round(y)))

    def drag(self, left, top, right, bottom):
        self.mouse("press", left, top)
        self.mouse("move", (left + right) / 2, (top + bottom) / 2)
        self.mouse("release", right, bottom)

    def wait(self, frames):
        for _ in range(frames):
            self.now += 1.001 / self.player.pipeline.source.fps
            self.player.tick()


@pytest.fixture(scope="session")
def scene():
    return Scene((480, 270), length=60, targets=2, occluder=False)


@pytest.fixture
def sit_down(scene, tmp_path, monkeypatch):
    """Gives a `User` in front of some frames, in an empty working folder."""
    monkeypatch.chdir(tmp_path)
    users = []

    def sit_down(frames=scene, spec="kcf", scale=1.0, playing=True, **options):
        users.append(User(Pipeline(open_source(frames), spec, **options), scale))
        if playing and users[-1].player.paused:
            users[-1].press("space")
        return users[-1]

    yield sit_down
    for user in users:
        user.player.close()
        user.player.pipeline.close()


@pytest.fixture
def user(sit_down):
    return sit_down()
