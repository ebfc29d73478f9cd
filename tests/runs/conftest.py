import pytest

from tests.runs.clips import Oracle


@pytest.fixture
def seen(monkeypatch):
    """Puts an `Oracle` in every preset's place. This lists the frames that any of them is updated on."""
    frames = []
    monkeypatch.setattr("tracker.engine.presets.create", lambda spec, **options: Oracle(frames))
    return frames
