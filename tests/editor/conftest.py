import contextlib
import shutil
import time

import httpx
import pytest

from tests.media.footage import encode, scene
from tracker.editor.opening import open_project
from tracker.editor.server import Server


@pytest.fixture(scope="session")
def _clip(tmp_path_factory):
    return encode(tmp_path_factory.mktemp("editor") / "clip.mp4", scene(3), "-g", 12)


@pytest.fixture
def clip(_clip, tmp_path):
    """clip.mp4 in a folder of its own: three balloons, 30 frames of 320x240."""
    return tmp_path / shutil.copy(_clip, tmp_path)


@pytest.fixture
def serve():
    """Start the real server on a source, in this process, and give its address."""
    with contextlib.ExitStack() as stack:
        yield (
            lambda source, **options: (
                stack.enter_context(Server(*open_project(str(source), **options))).address
            )
        )


class Client(httpx.Client):
    """Makes the page's requests."""

    def edit(self, do, **fields):
        return self.post("edits", json={"do": do, **fields})

    def until(self, path, test):
        end = time.monotonic() + 600  # the tracker may need compiling
        while not test(answer := self.get(path).json()):
            assert time.monotonic() < end, answer
            time.sleep(0.02)
        return answer

    def solved(self):
        return self.until("state", lambda state: state["solved"] or state["trackingError"])


@pytest.fixture
def connect(serve):
    """Serve a source, and give a client of it."""
    with contextlib.ExitStack() as stack:
        yield lambda source, **options: stack.enter_context(
            Client(base_url=serve(source, **options) + "api/", trust_env=False, timeout=120)
        )
