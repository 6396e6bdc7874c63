import re
import signal
import subprocess

import psutil
from playwright.sync_api import expect

from tests.support.stack import BANKSMAN, clean_environment, is_gone


def test_the_demo_shows_alerts_on_the_map_and_stops_cleanly(page, tmp_path):
    demo = subprocess.Popen(
        [*BANKSMAN, "demo"],
        cwd=tmp_path,
        env=clean_environment(),
        stdout=subprocess.PIPE,
        text=True,
    )
    try:
        page.goto(re.search(r"http://\S+", demo.stdout.readline())[0])
        expect(page.locator("#open-alerts li").first).to_be_visible(timeout=60_000)
        expect(page.locator("#head-count")).to_contain_text("46 of 46", timeout=30_000)
        descendants = psutil.Process(demo.pid).children(recursive=True)
    finally:
        demo.send_signal(signal.SIGINT)
        demo.communicate(timeout=30)
    assert demo.returncode == 0
    assert all(map(is_gone, descendants))
