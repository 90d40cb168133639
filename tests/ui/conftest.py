import os
import shutil
import socket
import subprocess
import sys
import time
from contextlib import suppress

import numpy as np
import pytest
from playwright.sync_api import expect, sync_playwright

from tests.support import ROOT, write_video

QUIET_BROWSER = ["--disable-background-networking", "--disable-component-update", "--disable-sync", "--disable-quic"]
PATIENCE_MS = 120_000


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


@pytest.fixture(scope="session")
def browser():
    found = [path for name in ("chromium", "chromium-browser", "google-chrome") if (path := shutil.which(name))]
    path = os.environ.get("CHROMIUM") or next(iter(found), None)
    if not path:
        (pytest.fail if os.environ.get("CI") else pytest.skip)("Install Chromium, or set CHROMIUM to its path.")
    expect.set_options(timeout=PATIENCE_MS)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path, args=QUIET_BROWSER)


@pytest.fixture
def page(app, browser):
    context, errors = browser.new_context(viewport={"width": 1280, "height": 1000}), []
    context.set_default_timeout(PATIENCE_MS)
    context.route(lambda url: not url.startswith(app), lambda route: route.abort())
    opened = context.new_page()
    opened.on("pageerror", lambda error: errors.append(str(error)))
    opened.on("response", lambda response: response.status == 404 and errors.append(response.url))
    opened.goto(app)
    yield opened
    context.close()
    assert errors == []


@pytest.fixture(scope="session")
def hour(tmp_path_factory):
    """Quick to upload, and minutes to encode."""
    noise = np.random.default_rng(0).integers(0, 255, (7, 32, 32, 3), np.uint8)
    return write_video(tmp_path_factory.mktemp("long") / "hour.mp4", [noise[n % 7] for n in range(3600)], 1)
