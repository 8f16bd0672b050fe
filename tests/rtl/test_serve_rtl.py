"""`omniflash serve --backend rtl`."""

import random

from omniflash.drive.images import format_image
from omniflash.serving.nbd import serving
from tests.support.nbd import FUA, Client


def test_what_the_rtl_backend_takes_over_nbd_the_model_reads_back(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    format_image("drive.img", "small", raw=True)
    data = random.Random(0).randbytes(20_000)
    with serving("drive.img", "s", "--backend=rtl") as server, Client("s") as client:
        client.write(100, data, FUA)
        client.finish(client.start_clear("trim", 4000, 5000))
        expected = bytes(100) + data[:3900] + bytes(5000) + data[8900:]
        assert client.read(0, len(expected)) == expected
    assert server.returncode == 0
    with serving("drive.img", "s"), Client("s") as client:
        assert client.read(0, len(expected)) == expected
