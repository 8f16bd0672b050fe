import pytest

from omniflash.drive.images import format_image


@pytest.fixture
def image(tmp_path):
    path = tmp_path / "drive.img"
    format_image(path, "small")
    return path
