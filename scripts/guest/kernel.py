"""Downloads the distribution's generic kernel and a static busybox, and unpacks them in a folder.

Neither is installed: a kernel package would change how the host boots.
"""

import lzma
import os
import re
import shutil
import struct
import subprocess
import tempfile
from dataclasses import dataclass
from pathlib import Path

# The first that apt knows is used, since Debian 12's usual kernel has no NVMe authentication. The
# cloud kernel has neither rdma_rxe nor 9p.
METAPACKAGES = ["linux-image-6.12-amd64", "linux-image-amd64"]
# Folders of modules that are kept. The rest, five sixths of the package, drives real hardware.
MODULES = [
    "arch", "crypto", "lib", "fs", "net", "block", "drivers/block", "drivers/infiniband",
    "drivers/md", "drivers/net/veth*", "drivers/nvme", "drivers/virtio",
]  # fmt: skip
XZ_MAGIC = b"\xfd7zXZ\0"


class GuestError(Exception):
    """The guest could not be made or did not report, so the script has no result."""


@dataclass(frozen=True)
class Kernel:
    folder: Path

    @property
    def image(self) -> Path:
        return self.folder / "kernel"

    @property
    def busybox(self) -> Path:
        return self.folder / "busybox"

    @property
    def modules(self) -> Path:
        (only,) = (self.folder / "lib/modules").iterdir()
        return only

    def load_order(self, names: list[str]) -> list[Path]:
        """The files of these modules and of all they need. One that is built in has none."""
        query = [admin_tool("modprobe"), "--config", os.devnull, "--dirname", str(self.folder)]
        query += ["--set-version", self.modules.name, "--show-depends", "--all", *names]
        files = re.findall(r"^insmod (.*\.ko\S*)", output_of(query), re.MULTILINE)
        return [Path(file) for file in dict.fromkeys(files)]


def admin_tool(name: str) -> str:
    """Debian leaves sbin off an ordinary user's PATH."""
    return shutil.which(name, path=f"{os.environ.get('PATH', '')}:/usr/sbin:/sbin") or name


def output_of(command: list[str], folder: Path | None = None) -> str:
    plain = {**os.environ, "LC_ALL": "C"}
    result = subprocess.run(command, cwd=folder, env=plain, capture_output=True, text=True)
    if result.returncode != 0:
        raise GuestError(f"`{' '.join(command)}` failed: {result.stderr.strip()}")
    return result.stdout


def download(folder: Path) -> None:
    depends = output_of(["apt-cache", "depends", *METAPACKAGES])
    kernels = re.findall(r"Depends: (linux-image-\S+)", depends)
    if not kernels:
        raise GuestError(f"apt knows no {METAPACKAGES[-1]}: the guest needs Debian on x86-64")
    print(f"Downloading with apt, to unpack and not install: {kernels[0]} busybox-static")
    output_of(["apt-get", "download", kernels[0], "busybox-static"], folder)


def download_with_current_lists(folder: Path) -> None:
    """A new machine has no package lists, and old ones name a kernel that mirrors have dropped."""
    try:
        download(folder)
    except GuestError:
        sudo = [] if os.geteuid() == 0 else ["sudo"]
        subprocess.run([*sudo, "apt-get", "-qq", "update"])
        download(folder)


def unpack(package: Path, patterns: list[str], folder: Path) -> None:
    with subprocess.Popen(["dpkg-deb", "--fsys-tarfile", package], stdout=subprocess.PIPE) as deb:
        tar = subprocess.run(
            ["tar", "-x", "-C", folder, "--wildcards", *patterns], stdin=deb.stdout
        )
    if deb.returncode != 0 or tar.returncode != 0:
        raise GuestError(f"{package.name} could not be unpacked")


def decompressed(image: bytes) -> bytes:
    """The ELF file inside a bzImage, which QEMU starts directly: emulated, xz takes seconds."""
    offset, length = struct.unpack_from("<II", image, 0x248)  # the boot protocol's payload fields
    start = (image[0x1F1] + 1) * 512 + offset
    payload = image[start : start + length]
    return lzma.LZMADecompressor().decompress(payload) if payload.startswith(XZ_MAGIC) else image


def fetch(folder: Path) -> Kernel:
    """The kernel in `folder`, which appears whole or not at all, and is then kept."""
    if folder.is_dir():
        return Kernel(folder)
    folder.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=folder.parent) as name:
        work = Path(name)
        download_with_current_lists(work)
        wanted = ["./boot/vmlinuz-*", "*/modules.order", "*/modules.builtin*"]
        wanted += [f"*/kernel/{part}" for part in MODULES]
        unpack(next(work.glob("linux-image-*.deb")), wanted, work)
        unpack(next(work.glob("busybox-static*.deb")), ["*/bin/busybox"], work)

        made = Kernel(work / "made")
        (made.folder / "lib").mkdir(parents=True)
        next(work.glob("**/lib/modules")).rename(made.folder / "lib/modules")
        next(work.glob("**/bin/busybox")).rename(made.busybox)
        made.image.write_bytes(decompressed(next(work.glob("boot/vmlinuz-*")).read_bytes()))
        output_of([admin_tool("depmod"), "--basedir", str(made.folder), made.modules.name])
        made.folder.rename(folder)
    return Kernel(folder)
