import os
from pathlib import Path

import pytest


@pytest.fixture(scope="session")
def real_data():
    """The folder that holds the public data sets, which the project does not ship."""
    if not (folder := os.environ.get("FAIRSTAKES_DATA")):
        pytest.skip("needs the public data sets: set FAIRSTAKES_DATA to their folder")
    return Path(folder)
