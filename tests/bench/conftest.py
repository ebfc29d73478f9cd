import pytest

from tests.bench.clips import write_otb


@pytest.fixture
def clips(tmp_path):
    """Three sequences in OTB layout."""
    for name, count in (("One", 24), ("Two", 30), ("Three", 36)):
        write_otb(tmp_path / "clips" / name, count)
    return tmp_path / "clips"


@pytest.fixture(scope="session")
def otb_annotations(otb):
    folder = otb.parent / "otb-annotations"
    if not folder.is_dir():
        pytest.skip(f"the ground truth of all OTB-100 targets is not in {folder}")
    return folder


@pytest.fixture
def no_plots(monkeypatch):
    """For tests of the command that look at no picture."""
    monkeypatch.setattr("tracker.bench.report.write.PLOTS", {})
