"""Boots the guest under QEMU, streams its command's output, and returns the exit status."""

import re
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

from scripts.guest import initramfs
from scripts.guest.kernel import GuestError, Kernel

TIMED_OUT = 124  # as timeout(1)
LOG_LINES = 40
# Any oops ends the run. The rest leave out what is slow to emulate and of no use here.
KERNEL_OPTIONS = (
    "console=ttyS0 quiet panic=-1 oops=panic mitigations=off cryptomgr.notests no_timer_check "
    "tsc=reliable init_on_alloc=0 ipv6.autoconf=0"
)


@dataclass(frozen=True)
class Machine:
    cores: int
    memory_mib: int


def qemu_command(machine: Machine, kernel: Kernel, archive: Path) -> list[str]:
    """It has no network card, and writes its log and status in the folder where it runs."""
    return [
        "qemu-system-x86_64", "-nodefaults", "-no-user-config", "-no-reboot",
        "-display", "none", "-nic", "none",
        "-accel", "tcg", "-cpu", "max",
        "-smp", str(machine.cores), "-m", str(machine.memory_mib),
        "-kernel", str(kernel.image), "-initrd", archive.name, "-append", KERNEL_OPTIONS,
        "-virtfs", "local,path=/,mount_tag=host,security_model=none,readonly=on,multidevs=remap",
        "-serial", "file:log",
        "-chardev", "stdio,id=output,signal=off", "-serial", "chardev:output",
        "-serial", "file:status",
    ]  # fmt: skip


def text_of(path: Path) -> str:
    return path.read_text(errors="replace") if path.exists() else ""


def show_log(work: Path) -> None:
    if lines := text_of(work / "log").splitlines()[-LOG_LINES:]:
        print("The end of the guest kernel's log:", *lines, sep="\n  ", file=sys.stderr)


def run(machine: Machine, kernel: Kernel, command: list[str], timeout_s: float) -> int:
    with tempfile.TemporaryDirectory(prefix="omniflash-guest-") as name:
        work = Path(name)
        line = qemu_command(machine, kernel, initramfs.build(kernel, command, work))
        try:
            qemu = subprocess.run(line, cwd=work, stdin=subprocess.DEVNULL, timeout=timeout_s)
        except subprocess.TimeoutExpired:
            show_log(work)
            print(f"The guest was stopped after {timeout_s:g} s.", file=sys.stderr)
            return TIMED_OUT
        status = text_of(work / "status")
        reported = re.search(r"exit (\d+)\s", status)
        if reported is None or reported[1] != "0":
            show_log(work)
        if reported is not None:
            return int(reported[1])
        if qemu.returncode != 0:
            raise GuestError(f"QEMU ended with status {qemu.returncode}")
        stage = "while the command ran" if "started" in status else "before the command started"
        raise GuestError(f"the guest's kernel stopped {stage}")
