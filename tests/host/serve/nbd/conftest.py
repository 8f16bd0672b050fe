import shutil

import pytest

from omniflash.drive.images import format_image
from omniflash.serving import nbd

# 32 MiB of flash, which a few thousand writes wrap.
TINY = ["blocks_per_plane=32", "pages_per_block=16"]


@pytest.fixture(autouse=True)
def in_own_folder(tmp_path, monkeypatch):
    if shutil.which("nbdkit") is None or not nbd.PLUGIN.exists():
        pytest.skip("needs nbdkit and its header: see scripts/deps/nbd.apt")
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def image(in_own_folder):
    format_image("drive.img", "small", TINY, raw=True)
    return "drive.img"
