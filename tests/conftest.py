import os
from pathlib import Path

import pytest


@pytest.fixture(scope="session")
def otb():
    """The folder of real OTB sequences."""
    folder = os.environ.get("TRACKER_OTB")
    if not folder:
        pytest.skip("set TRACKER_OTB to a folder of OTB sequences")
    return Path(folder).resolve()
