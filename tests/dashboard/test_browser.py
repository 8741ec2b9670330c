import os
import shutil
import socket
import subprocess
import sys
from urllib.parse import urlsplit

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.phantoms import phantom, save_volume
from tests.real_data import ROOT

CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser")
pytestmark = pytest.mark.skipif(not CHROMIUM and not os.environ.get("CI"), reason="Chromium is not on the PATH")


@pytest.fixture
def server(tmp_path):
    """The dashboard, started from another folder, and the lines in which it says where it listens."""
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    command = [
        sys.executable,
        "-u",
        "-m",
        "streamlit",
        "run",
        ROOT / "dashboard/app.py",
        f"--server.port={port}",
        "--server.headless=true",
    ]
    with subprocess.Popen(command, cwd=tmp_path, stdout=subprocess.PIPE, text=True) as process:
        yield next(line.strip() for line in process.stdout if "URL" in line)
        process.kill()


def test_upload_in_a_real_browser_talks_to_loopback_alone(server, tmp_path, answer):
    # Streamlit announces "Local URL" and "Network URL" when it listens on every interface.
    assert server.startswith("URL: http://127.0.0.1:")
    path = save_volume(phantom(3, 1.0), tmp_path / "head.nii.gz")
    hosts = set()

    def record(route):
        hosts.add(host := urlsplit(route.request.url).hostname)
        route.continue_() if host == "127.0.0.1" else route.abort()

    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=CHROMIUM).new_page()
        page.route(lambda url: url.startswith("http") and "/upload_file/" not in url, record)
        page.goto(server.removeprefix("URL: "))
        expect(page.locator(".js-plotly-plot")).to_have_count(3, timeout=60_000)
        page.set_input_files("input[type=file]", path)
        expect(page.get_by_test_id("stMetricValue").nth(1)).to_have_text(
            f"{answer(path).impairment:.0%}", timeout=60_000
        )
    assert hosts == {"127.0.0.1"}
