"""Kills a guest while it writes to images on ext4, and checks in the next boot what was synced.

Usage: python -m tests.guest.host_crash KERNEL_FOLDER [KILLS]

The guest is the images' host: what its kernel had not yet written to its disk is lost with it.
"""

import itertools
import os
import random
import signal
import subprocess
import sys
import tempfile
import time
from pathlib import Path

TINY = ["blocks_per_plane=24", "pages_per_block=16", "export_share=0.5", "buffer_bytes=256KiB"]
ITEMS, ITEM_BYTES = 64, 128 << 10
MOUNT = "/run/disk"


def content(turn):
    return turn.to_bytes(8, "little") + random.Random(turn).randbytes(4088)


def item_of(turn):
    return turn if turn < ITEMS else random.Random(turn).randrange(ITEMS)


def check(data, item, synced):
    """Each page is from the item's last synced turn, or a later one."""
    last = max(turn for turn in range(synced + 1) if item_of(turn) == item)
    assert len(data) == ITEM_BYTES, item
    for page in (data[at : at + 4096] for at in range(0, ITEM_BYTES, 4096)):
        turn = int.from_bytes(page[:8], "little")
        assert turn >= last and item_of(turn) == item and page == content(turn), (item, turn, last)


def in_guest(synced, goes_on):
    import omniflash
    from omniflash.drive.health import check_image

    Path(MOUNT).mkdir()
    subprocess.run(["modprobe", "--all", "virtio_blk", "crc32c_generic", "ext4"], check=True)
    subprocess.run(["mount", "-t", "ext4", "/dev/vda", MOUNT], check=True)
    # So that the kernel writes some pages back, and not others, between any two syncs.
    Path("/proc/sys/vm/dirty_background_bytes").write_text("200000")
    files, raw = Path(MOUNT, "files.img"), Path(MOUNT, "raw.img")
    if synced < 0:
        omniflash.format_image(files, "small", TINY)
        omniflash.format_image(raw, "small", TINY, raw=True)
    for image in (files, raw):
        report = check_image(image)
        assert report["clean"], report
        print("GC has copied", report["health"]["programs"]["gc"], "pages in", image.name)
    with omniflash.open(files) as drive, omniflash.open_raw(raw, realtime=False) as blocks:
        for item in range(ITEMS if synced >= 0 else 0):
            check(drive.read(str(item)), item, synced)
            check(blocks.read(item * ITEM_BYTES, ITEM_BYTES), item, synced)
        print("checked", flush=True)
        for turn in itertools.count(synced + 1) if goes_on else ():
            data = content(turn) * (ITEM_BYTES // 4096)
            drive.put(str(item_of(turn)), data)
            blocks.write(item_of(turn) * ITEM_BYTES, data)
            if turn % 8 == 7:
                blocks.flush()
                print("synced", turn, flush=True)


def boot(folder, work, synced, turns, rng):
    """Return the last turn that was synced. The guest is killed some time after `turns` more."""
    from scripts.guest import initramfs, kernel, machine

    linux = kernel.fetch(folder)
    command = [sys.executable, "-m", __spec__.name, "--in-guest", str(synced), str(turns)]
    with tempfile.TemporaryDirectory(dir=work) as here:
        archive = initramfs.build(linux, command, Path(here))
        line = machine.qemu_command(machine.Machine(1, 1024), linux, archive)
        line += ["-drive", f"file={work / 'disk'},format=raw,if=virtio,cache=unsafe"]
        pipes = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE}
        with subprocess.Popen(["timeout", "-sKILL", "900", *line], cwd=here, **pipes) as qemu:
            checked, killed, goal = False, False, synced + turns
            for said in map(bytes.decode, qemu.stdout):
                if not (said.startswith("synced") and said.endswith("\n")):
                    checked = checked or said.startswith("checked")
                    print(said, end="", flush=True)
                elif (synced := int(said.split()[1])) >= goal and not killed:
                    time.sleep(rng.uniform(0, 2))
                    os.killpg(qemu.pid, signal.SIGKILL)  # timeout leads a group of its own
                    killed = True
        if not checked or killed != (turns != 0):
            machine.show_log(Path(here))
            sys.exit("the guest failed")
    return synced


def main(folder, kills):
    rng, synced = random.Random(1), -1
    with tempfile.TemporaryDirectory(prefix="omniflash-crash-") as name:
        work = Path(name)
        subprocess.run(["mkfs.ext4", "-q", work / "disk", "256M"], check=True)
        for _ in range(kills):
            synced = boot(folder, work, synced, 3 * ITEMS, rng)
            print(f"killed after turn {synced} was synced", flush=True)
        boot(folder, work, synced, 0, rng)
    print(f"{kills} kills lost nothing that was synced")


if __name__ == "__main__":
    if sys.argv[1] == "--in-guest":
        in_guest(int(sys.argv[2]), sys.argv[3] != "0")
    else:
        main(Path(sys.argv[1]).resolve(), int(sys.argv[2]) if len(sys.argv) > 2 else 3)
