"""Small inputs that once gave a plausible, wrong answer. Each folder has a script and what it must print."""

import os
import shutil
import subprocess
from pathlib import Path

import pytest

CASES = Path(__file__).resolve().parents[3] / "shared" / "data" / "faults"
NAMES = sorted(case.name for case in CASES.glob("*/"))


def test_the_cases_are_there():
    if not NAMES and "WIKIMILL_REQUIRE_SHARED" not in os.environ:
        pytest.skip("needs ../shared/data/faults")
    assert len(NAMES) >= 33


@pytest.mark.parametrize("name", NAMES)
def test_case_prints_what_is_expected(name, tmp_path):
    work = shutil.copytree(CASES / name, tmp_path / name, copy_function=shutil.copyfile)
    work.chmod(0o755)
    path = f"{Path(os.environ['WIKIMILL']).parent}{os.pathsep}{os.environ['PATH']}"
    options = {"cwd": work, "env": os.environ | {"PATH": path}, "capture_output": True, "text": True, "timeout": 120}
    done = subprocess.run(["bash", "cmd"], check=False, **options)
    assert done.stdout == (work / "expected").read_text(), f"{(work / 'why').read_text()}\n{done.stderr}"
