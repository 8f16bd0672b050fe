"""fsspec's own tests of a file system, and the libraries that reach a drive through it."""

import fsspec
import pandas as pd
import pytest
from fsspec.tests import abstract

import omniflash
from omniflash.drive.filesystem import DriveFileSystem, close_drives

# As the package's entry point does once it is installed.
fsspec.register_implementation("omniflash", DriveFileSystem, clobber=True)


@pytest.fixture(autouse=True)
def closing():
    yield
    close_drives()


class Fixtures(abstract.AbstractFixtures):
    @pytest.fixture
    def fs(self):
        return fsspec.filesystem("omniflash", host_cache="1MiB", device_cache=0)

    @pytest.fixture
    def fs_path(self, image):
        return str(image)


class TestCopy(abstract.AbstractCopyTests, Fixtures):
    pass


class TestGet(abstract.AbstractGetTests, Fixtures):
    pass


class TestPut(abstract.AbstractPutTests, Fixtures):
    pass


class TestOpen(abstract.AbstractOpenTests, Fixtures):
    pass


class TestPipe(abstract.AbstractPipeTests, Fixtures):
    pass


def test_pandas_round_trips_parquet_and_csv_by_url(image):
    table = pd.DataFrame({"number": range(5000), "word": ["é", "b"] * 2500})
    table.to_parquet(f"omniflash://{image}/new/table.parquet")
    table.to_csv(f"omniflash://{image}/table.csv.gz", index=False)
    assert pd.read_parquet(f"omniflash://{image}/new/table.parquet").equals(table)
    assert pd.read_csv(f"omniflash://{image}/table.csv.gz").equals(table)
    close_drives()
    with omniflash.open(image) as drive:
        assert drive.read("new/table.parquet", size=4) == b"PAR1"


def test_a_write_that_fails_or_is_rolled_back_leaves_the_old_file(image):
    fs, path = fsspec.filesystem("omniflash"), f"{image}/a"
    fs.pipe(path, b"old")
    with pytest.raises(KeyError), fs.open(path, "wb") as file:
        file.write(bytes(3_000_000))
        raise KeyError
    with pytest.raises(KeyError), fs.transaction:
        fs.pipe(path, b"new")
        raise KeyError
    with fs.transaction:
        fs.pipe(f"{path}2", b"two")
        assert not fs.exists(f"{path}2")
    with fs.open(path, "ab") as file:
        file.write(b"er")
    assert fs.cat([path, f"{path}2"]) == {path: b"older", f"{path}2": b"two"}
    with pytest.raises(FileNotFoundError, match="no image"):
        fs.pipe(f"{image.parent}/missing.img/a", b"")
