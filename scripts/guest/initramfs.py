"""Packs what the guest needs before it can see the host's files."""

import lzma
import os
import shlex
import shutil
import subprocess
from pathlib import Path

from scripts.guest.kernel import Kernel

EARLY_MODULES = ["virtio_pci", "9pnet_virtio", "9p", "overlay"]
# crc32_generic comes first: rdma_rxe asks for it only when a link is added.
MODULES = ["crc32_generic", "veth", "rdma_rxe", "rdma_ucm", "ib_uverbs", "nvme_tcp", "nvme_rdma"]


def settings(kernel: Kernel, command: list[str]) -> str:
    """Shell for `init` to read. Of the host's environment, only PATH and ours go in."""
    passed = {name: value for name, value in os.environ.items() if name.startswith("OMNIFLASH_")}
    passed["PATH"] = f"{os.environ.get('PATH', os.defpath)}:/usr/sbin:/sbin"
    words = [f"{name}={value}" for name, value in passed.items()] + command
    return (
        f"modules={shlex.quote(str(kernel.modules))}\n"
        f"folder={shlex.quote(os.getcwd())}\n"
        f"set -- {shlex.join(words)}\n"
    )


def build(kernel: Kernel, command: list[str], work: Path) -> Path:
    """An uncompressed archive in `work`, whose `init` runs `command`."""
    root = work / "initramfs"
    for folder in ["bin", "dev", "host", "modules", "proc", "root", "writes"]:
        (root / folder).mkdir(parents=True)
    shutil.copy(kernel.busybox, root / "bin/busybox")
    shutil.copy(Path(__file__).with_name("init"), root / "init")
    (root / "init").chmod(0o755)
    (root / "settings").write_bytes(os.fsencode(settings(kernel, command)))
    for place, file in enumerate(kernel.load_order(EARLY_MODULES + MODULES)):
        data = lzma.decompress(file.read_bytes()) if file.suffix == ".xz" else file.read_bytes()
        (root / f"modules/{place:02}-{file.name.removesuffix('.xz')}").write_bytes(data)

    names = "".join(f"{path.relative_to(root)}\n" for path in sorted(root.rglob("*")))
    archive = work / "initramfs.cpio"
    pack = [str(kernel.busybox), "cpio", "-o", "-H", "newc", "-R", "0:0", "-F", str(archive)]
    subprocess.run(pack, cwd=root, input=names.encode(), capture_output=True, check=True)
    return archive
