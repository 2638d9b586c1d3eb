"""The editor as a program of its own, and a Chromium to use it with."""

import re
import shutil
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from playwright.sync_api import Browser, sync_playwright


@contextmanager
def editor(folder: Path, *options: str) -> Iterator[str]:
    """Gives the address that it prints."""
    command = [sys.executable, "-m", "generator", "edit", "--no-browser", "--project-dir", str(folder), *options]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        try:
            address = re.search(r"http://\S+", process.stdout.readline() if process.stdout else "")
            assert address, "The editor did not start."
            yield address[0]
        finally:
            process.terminate()


@contextmanager
def chromium() -> Iterator[Browser]:
    path = next(filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None)
    assert path, "Install Chromium or Chrome."
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path)
