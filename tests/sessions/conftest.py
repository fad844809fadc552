import contextlib

import pytest

from farm import Client
from farm.errors import NotFoundError
from tests.support.commands import Shell
from tests.support.services import Farm

FORM = """<title>../../escape</title><body style="margin:0;height:3000px;background:#f00">
<label>Note <input id=note></label><label>Word <input id=word type=password></label>
<button onclick="document.body.style.background='#00f'">Blue</button>
<button id=ask onclick="window.said=confirm('Sure?')">Ask</button><input type=file id=file>
<iframe srcdoc="<button>Inside</button>" style="border:0;height:40px"></iframe>"""
NOISE = """<body style="margin:0"><canvas id=c width=320 height=240></canvas><script>
const g = c.getContext("2d"), image = g.createImageData(320, 240);
(function draw() {
  image.data.forEach((_, i) => image.data[i] = i % 4 == 3 ? 255 : Math.random() * 255);
  g.putImageData(image, 0, 0);
  requestAnimationFrame(draw);
})()</script>"""


@pytest.fixture
def pages(site):
    site.add("/", FORM)
    site.add("/green", '<body style="background:#0f0">')
    site.add("/noise", NOISE)
    return site


@pytest.fixture(scope="module")
def farm(tmp_path_factory, redis_server, s3_server):
    """A shared farm with one slot."""
    with Farm(tmp_path_factory.mktemp("farm"), redis_server, s3=s3_server) as farm:
        farm.start_worker(1)
        yield farm


@pytest.fixture
def session_on(tmp_path):
    """Gives the session `default` of a farm, for a caller with a FARM_HOME of its own, and closes it."""
    with contextlib.ExitStack() as stack:

        def connect(farm):
            client = stack.enter_context(Client(farm.settings.model_copy(update={"home": tmp_path / "home"})))
            stack.callback(close, session := client.session())
            return session

        def close(session):
            with contextlib.suppress(NotFoundError):
                session.close()

        yield connect


@pytest.fixture
def session(farm, session_on):
    return session_on(farm)


@pytest.fixture
def shell(tmp_path):
    """`farm` with nothing configured."""
    with Shell(tmp_path) as shell:
        yield shell
        for note in tmp_path.glob("home/sessions/*.json"):
            shell("session", "close", "--name", note.stem, code=None)
