import sys
import tempfile
from pathlib import Path

import pytest

from tests.deploy import image
from tests.deploy.containers import Host


@pytest.fixture(scope="module")
def host():
    if sys.platform != "linux":
        pytest.skip("containers are Linux processes")
    # Not under tmp_path, which other users cannot enter and which is too long for a socket's name.
    with tempfile.TemporaryDirectory(dir="/tmp") as name:
        folder = Path(name)
        folder.chmod(0o755)
        with Host(folder, image.stage(folder / "image")) as host:
            yield host
