import os

import pytest


@pytest.fixture(autouse=True)
def usual_umask_in_own_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    before = os.umask(0o022)
    yield
    os.umask(before)
