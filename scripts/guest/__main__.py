"""Run a command in the guest, from this folder. Its output and exit status become ours."""

import argparse
import signal
import sys
from pathlib import Path

from scripts.guest import kernel, machine

NO_RESULT = 125  # as timeout(1) and env(1), when they fail themselves


def main() -> int:
    parser = argparse.ArgumentParser(prog="python -m scripts.guest", description=__doc__)
    parser.add_argument("--kernel", type=Path, required=True, help="a folder to keep it in")
    parser.add_argument("--cores", type=int, default=2)
    parser.add_argument("--memory-mib", type=int, default=2048)
    parser.add_argument("--timeout", type=float, default=900, metavar="SECONDS")
    parser.add_argument("command", nargs="+")
    arguments = parser.parse_args()
    # Leaving by an exception ends QEMU too, and removes its files.
    signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
    try:
        return machine.run(
            machine.Machine(arguments.cores, arguments.memory_mib),
            kernel.fetch(arguments.kernel.resolve()),
            arguments.command,
            arguments.timeout,
        )
    except (kernel.GuestError, OSError) as error:
        print(f"error: {error}", file=sys.stderr)
        return NO_RESULT
    except KeyboardInterrupt:
        return 128 + signal.SIGINT


if __name__ == "__main__":
    sys.exit(main())
