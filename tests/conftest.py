import gc
import os
from pathlib import Path

import pytest

import tracker


@pytest.hookimpl(optionalhook=True)
def pytest_xdist_setupnodes():
    """Before the workers start, or each would compile the same kernels, and run BLAS on every core."""
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    tracker.create()


def pytest_collection_finish():
    """Every full collection would otherwise go through all that has been imported, for half a second."""
    gc.freeze()


def pytest_itemcollected(item):
    if "browser" in item.fixturenames:
        item.add_marker("slow")


def folder_named_by(variable, content):
    folder = os.environ.get(variable)
    if not folder:
        pytest.skip(f"set {variable} to a folder of {content}")
    return Path(folder).resolve()


@pytest.fixture(scope="session")
def otb():
    """The folder of real OTB sequences."""
    return folder_named_by("TRACKER_OTB", "OTB sequences")


@pytest.fixture(scope="session")
def field():
    """The folder of real clips from drones, sport, animals and streets."""
    return folder_named_by("TRACKER_FIELD", "field clips with their ground truth")


@pytest.fixture(scope="session")
def weights():
    """The folder of NanoTrack's ONNX files."""
    return folder_named_by("TRACKER_WEIGHTS", "NanoTrack's weights")


@pytest.fixture(scope="session")
def crowd():
    """The folder of MOTChallenge street clips, with everyone's boxes."""
    return folder_named_by("TRACKER_CROWD", "street clips with everyone's boxes")
