"""Starts a headless Chromium that reaches nothing but this machine, for the tests and the measurements."""

import os
import shutil
from pathlib import Path

from selenium import webdriver

# One made-up name leads to the server, and no other name leads anywhere.
HOSTS = "--host-resolver-rules=MAP other.test 127.0.0.1, MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"
QUIET = "--disable-background-networking --disable-component-update --disable-sync --disable-quic --no-first-run"


def start_chromium(downloads: Path | None = None) -> webdriver.Chrome:
    options = webdriver.ChromeOptions()
    options.binary_location = shutil.which("chromium") or "chromium"
    as_root = ["--no-sandbox"] if os.geteuid() == 0 else []
    for argument in ("--headless", "--disable-gpu", "--no-proxy-server", HOSTS, *QUIET.split(), *as_root):
        options.add_argument(argument)
    if downloads:
        several = {"profile.default_content_setting_values.automatic_downloads": 1}
        options.add_experimental_option("prefs", {"download.default_directory": str(downloads), **several})
    options.set_capability("goog:loggingPrefs", {"browser": "SEVERE"})
    return webdriver.Chrome(options, webdriver.ChromeService(shutil.which("chromedriver")))
