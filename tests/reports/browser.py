"""Headless Chromium, cut off from the network. As a script: browser.py REPORT.html PICTURE.png"""

import shutil
import sys
from contextlib import contextmanager
from pathlib import Path

from playwright.sync_api import sync_playwright

ARGUMENTS = ["--disable-gpu", "--disable-quic", "--disable-sync", "--host-resolver-rules=MAP * ~NOTFOUND"]


@contextmanager
def chromium():
    path = next(filter(None, map(shutil.which, ["chromium", "chromium-browser", "google-chrome"])))
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path, args=ARGUMENTS)


def take_picture(report, picture):
    """From the top of the page to the end of the decisions."""
    with chromium() as browser:
        page = browser.new_page(viewport={"width": 1040, "height": 800}, device_scale_factor=1.5)
        page.goto(Path(report).resolve().as_uri())
        last = page.locator(".decisions").bounding_box()
        clip = {"x": 0, "y": 0, "width": 1040, "height": last["y"] + last["height"] + 16}
        page.screenshot(path=picture, full_page=True, clip=clip)


if __name__ == "__main__":
    take_picture(*sys.argv[1:])
