import json
import os
import subprocess
import sys
import uuid
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parent.parent


@pytest.fixture(scope="session")
def data():
    """The folder of real traces, corpus files and vectors, which is not part of the project."""
    folder = Path(os.environ.get("OMNIFLASH_DATA", ROOT / "../shared/data"))
    if not folder.is_dir():
        pytest.skip("no outside test data: set OMNIFLASH_DATA")
    return folder.resolve()


class Cli:
    """Runs the omniflash command as a user would, and checks its exit status."""

    def __call__(self, *arguments, status=0, **options):
        command = [sys.executable, "-m", "omniflash", *map(str, arguments)]
        result = subprocess.run(command, capture_output=True, text=True, timeout=600, **options)
        assert "Traceback" not in result.stderr, result.stderr
        assert result.returncode == status, result.stderr
        return result

    def json(self, *arguments, **options):
        return json.loads(self(*arguments, "--json", **options).stdout)


@pytest.fixture(scope="session")
def cli():
    return Cli()


@pytest.fixture(autouse=True)
def cache(tmp_path_factory, monkeypatch):
    """No test reads or fills the user's cache of settled drives and finished runs."""
    folder = tmp_path_factory.getbasetemp() / f"cache-{uuid.uuid4()}"
    monkeypatch.setenv("OMNIFLASH_CACHE", str(folder))
    return folder
