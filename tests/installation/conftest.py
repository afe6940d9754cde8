import tempfile
from contextlib import ExitStack
from pathlib import Path

import pytest

from tests.installation.setups import Embedded, Spread
from tests.support.servers import Servers


@pytest.fixture(scope="package")
def servers():
    # Not under pytest's own folder, which PostgreSQL's account cannot enter.
    with tempfile.TemporaryDirectory() as folder, ExitStack() as stack:
        Path(folder).chmod(0o755)
        running = Servers(Path(folder))
        for server in running.all:
            stack.callback(server.stop)
            server.start()
        yield running


@pytest.fixture(params=["embedded", "servers"])
def installation(request, tmp_path):
    if request.param == "embedded":
        return Embedded(tmp_path)
    return Spread(tmp_path, request.getfixturevalue("servers"))
