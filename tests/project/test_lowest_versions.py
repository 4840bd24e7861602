"""The lower bounds in pyproject.toml are true."""

import subprocess
import sys
import tomllib
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
PEERS = ("compsil", "k-silhouette", "sil-score")
FOR_TESTS = (*PEERS, "beautifulsoup4", "duckdb", "hypothesis", "polars", "psycopg", "pytest")
ARROW = "pyarrow<19"  # the latest needs NumPy 2


@pytest.mark.release
def test_unit_tests_pass_on_the_lowest_versions(tmp_path):
    project = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))["project"]
    extras = project["optional-dependencies"]
    declared = [*project["dependencies"], *extras["dask"], *extras["lab"]]
    lowest = [each.replace(">=", "==") for each in declared if not each.startswith("jupyterlab")]
    tools = [ARROW, *(each for each in extras["dev"] if each.startswith(FOR_TESTS))]
    python = tmp_path / "bin" / "python"
    subprocess.run([sys.executable, "-m", "venv", tmp_path], check=True)
    subprocess.run([python, "-m", "pip", "install", "--quiet", *lowest, *tools], check=True)
    subprocess.run([python, "-m", "pytest", "-q", "tests/core", "tests/viz"], check=True, cwd=ROOT)
