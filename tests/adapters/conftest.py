import pytest

from tracker.media.demo.scene import Scene


@pytest.fixture(scope="session")
def scene():
    return Scene((480, 270), length=40, occluder=False)


@pytest.fixture(scope="session")
def frames(scene):
    return list(scene)


@pytest.fixture(scope="session")
def truth(scene):
    return [scene.boxes(index)[0] for index in range(len(scene))]
