from pathlib import Path

import pytest
from hypothesis import settings
from table_scenes import TableScene

from rdmtrack import load_frame

settings.register_profile("quick", max_examples=40, deadline=None, derandomize=True, database=None)
settings.load_profile("quick")


@pytest.fixture(scope="session")
def shared():
    """A file of outside data, which lies beside the project or nowhere."""

    def find(name):
        path = Path(__file__).parents[2] / "shared" / name
        if not path.exists():
            pytest.skip(f"{name} is not here")
        return path

    return find


@pytest.fixture(scope="session")
def recording(shared):
    return load_frame(shared("recordings/openradar_two_movers.npz"))


@pytest.fixture
def tables():
    """Detections, scans and truth of a short, easy scene."""
    return TableScene(scans=25).draw(3)
