"""Regenerate review.png from a real run of the demo, which plants a change: python docs/images/review.py"""

import subprocess
import sys
import tempfile
from pathlib import Path

from playwright.sync_api import sync_playwright

from farm.settings import Settings
from workers.browser.executable import find_chromium

HERE = Path(__file__).resolve().parent
CLIPS_SHOWN = "[...document.querySelectorAll('video')].every((it) => it.readyState >= 2 && !it.seeking)"


def photograph(report: Path) -> None:
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=find_chromium(Settings()))
        page = browser.new_page(viewport={"width": 1360, "height": 820}, device_scale_factor=2)
        page.goto(report.as_uri())
        page.locator(".after .region").first.wait_for()
        page.wait_for_function(CLIPS_SHOWN)
        page.screenshot(path=HERE / "review.png")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        subprocess.run([sys.executable, HERE.parents[1] / "examples" / "demo.py", folder], check=True)
        photograph(Path(folder, "index.html"))
