"""Print just the digits in a file, picked out on the device: python examples/byte_filter.py FILE"""

import sys

import omniflash

BYTE_FILTER = 24  # kId in examples/kernels/byte_filter.hpp


def main(path: str) -> None:
    with omniflash.open() as drive:
        result = drive.run_kernel(BYTE_FILTER, path, sys.stdout.buffer, (ord("0"), ord("9")))
    print(f"kept {sum(result.values)} bytes", file=sys.stderr)


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    try:
        main(sys.argv[1])
    except (omniflash.Error, OSError) as error:
        sys.exit(f"byte_filter: {error}")
