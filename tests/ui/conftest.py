import os
import socket
import subprocess
import sys
import time
from contextlib import suppress

import numpy as np
import pytest

from tests.conftest import PATIENCE_MS
from tests.support import DOGS, ROOT, write_video
from tests.ui.bench import BOTTLE, LEFT, Bench


@pytest.fixture(scope="session")
def app(cache, tmp_path_factory):
    """The address of `python app.py`, started in an empty folder. GROUNDING_TEST_APP names one already running."""
    if running := os.environ.get("GROUNDING_TEST_APP"):
        yield running
        return
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    (left := cache / "app" / "served" / "earlier-run").mkdir(parents=True)
    (left / "upload.jpg").touch()
    # Gradio serves what is in the working and temporary folders, which would hide that it cannot serve the examples.
    empty = tmp_path_factory.mktemp("empty")
    command = [sys.executable, ROOT / "app.py", "--port", str(port)]
    server = subprocess.Popen(command, cwd=empty, env={**os.environ, "TMPDIR": str(empty)})
    try:
        for _ in range(900):
            assert server.poll() is None, "the app stopped"
            with suppress(OSError), socket.create_connection(("127.0.0.1", port)):
                break
            time.sleep(1)
        yield f"http://127.0.0.1:{port}/"
    finally:
        server.kill()
        server.wait()


@pytest.fixture
def page(app, browser):
    context, errors = browser.new_context(viewport={"width": 1366, "height": 768}), []
    context.set_default_timeout(PATIENCE_MS)
    context.route(lambda url: not url.startswith((app, "blob:")), lambda route: route.abort())
    opened = context.new_page()
    opened.on("pageerror", lambda error: errors.append(str(error)))
    opened.on("response", lambda response: response.status == 404 and errors.append(response.url))
    opened.goto(app)
    yield opened
    context.close()
    assert errors == []


@pytest.fixture
def bench(page):
    return Bench(page)


@pytest.fixture
def clip(bench):
    return bench.example(BOTTLE)


@pytest.fixture
def photo(bench):
    return bench.upload(DOGS).ask(LEFT)


@pytest.fixture(scope="session")
def hour(tmp_path_factory):
    """Quick to upload, and minutes to encode."""
    noise = np.random.default_rng(0).integers(0, 255, (7, 32, 32, 3), np.uint8)
    return write_video(tmp_path_factory.mktemp("long") / "hour.mp4", [noise[n % 7] for n in range(3600)], 1)
