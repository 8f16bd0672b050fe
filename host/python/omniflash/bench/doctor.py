"""What works on this machine, and what is missing for the rest. It changes nothing."""

import os
import shutil
from collections.abc import Callable
from dataclasses import dataclass

from omniflash import Error, _core
from omniflash.serving import nbd


@dataclass(frozen=True)
class Finding:
    works: bool
    detail: str


def _try(probe: Callable[[], str]) -> Finding:
    try:
        return Finding(True, probe())
    except Error as error:
        return Finding(False, str(error))


def _simulator(name: str, summary: str) -> str:
    _core.check_backend(name)
    return summary


def _cards() -> str:
    cards = (f"card {card.index} ({card.address}, {card.platform})" for card in _core.list_cards())
    return (
        f"{', '.join(cards)}, with XRT {_core.xrt_version()}'s headers; "
        "next, `omniflash selftest --backend xrt --xclbin FILE`"
    )


def _nbd() -> str:
    nbd.find_plugin()
    return nbd.find_program("nbdkit", "serving NBD")


def _rdma() -> str:
    _core.check_rdma()
    return "an RDMA device and its connection manager"


def _mount() -> str:
    if not os.access("/dev/fuse", os.R_OK | os.W_OK):
        raise Error("/dev/fuse is missing or closed to this user; `modprobe fuse`")
    if os.geteuid() != 0 and shutil.which("fusermount3") is None:
        raise Error("fusermount3 is not on PATH; `apt install fuse3`")
    return "/dev/fuse"


def _vitis() -> str:
    if path := shutil.which("v++"):
        return path
    raise Error("v++ is not on PATH; install Vitis and source its settings64.sh")


def backends() -> dict[str, Finding]:
    return {
        "model": _try(lambda: _simulator("model", "the HLS source, with timed NAND")),
        "rtl": _try(lambda: _simulator("rtl", "the RTL under Verilator")),
        "xrt": _try(_cards),
    }


def features() -> dict[str, Finding]:
    return {
        "serve --nbd": _try(_nbd),
        "serve --nvme-rdma": _try(_rdma),
        "mount": _try(_mount),
        "make bitstream": _try(_vitis),
    }
