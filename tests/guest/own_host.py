"""KNN over RDMA with mutual authentication, before and after the target drops the connection."""

import os
import signal
import time
from pathlib import Path

import numpy as np

import omniflash
from omniflash.drive.images import format_image
from omniflash.serving import nvme
from tests.host.nvme.chap import Key
from tests.host.nvme.wire import HOST

os.chdir(os.environ["TMPDIR"])
random = np.random.default_rng(1)
base, queries = (random.integers(0, 256, (rows, 64), np.uint8) for rows in (4000, 3))
distances = ((base[None].astype(int) - queries[:, None]) ** 2).sum(-1)
nearest = np.argsort(distances, kind="stable")[:, :10]

format_image("drive.img", "small")
port = f"--nvme-rdma={os.environ['GUEST_ADDRESS']}:0"
os.umask(0o077)
Path("host").write_text(str(Key(1)))
Path("controller").write_text(str(Key(2)))
Path("keys").write_text(f"{HOST} {Key(1)} {Key(2)} lease")
query = f"reconnect=60&hostnqn={HOST}&key=host&controller_key=controller"
with nvme.serving("drive.img", port, "--keys=keys") as target:
    assert target.address.startswith("nvme-rdma://")
    with omniflash.open(f"{target.address}?{query}", host_cache=0, timeout=120) as drive:
        drive.put("base.npy", base)
        for place in ("device", "host"):
            found = drive.knn("base.npy", queries, k=10, place=place)
            assert (found.ids == nearest).all()
            assert found.report.placed[f"{place}_bytes"] == base.nbytes
            print(f"KNN on the {place} over RDMA is right")

        # A target that is silent for longer than the keep-alive loses its connections.
        target.process.send_signal(signal.SIGSTOP)
        stored = drive.submit(drive.put, "again.npy", base)
        time.sleep(14)
        assert not stored.done()
        target.process.send_signal(signal.SIGCONT)
        stored.result()
        assert (drive.knn("again.npy", queries, k=10, place="device").ids == nearest).all()
        print("and again after a reconnection")
with omniflash.open("drive.img") as drive:
    assert (drive.load("base.npy") == base).all() and (drive.load("again.npy") == base).all()
