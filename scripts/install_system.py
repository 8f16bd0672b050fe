"""Install the Debian or Ubuntu packages in the given lists that this machine lacks."""

import os
import shutil
import subprocess
import sys
from pathlib import Path


def listed_packages(lists: list[str]) -> list[str]:
    lines = (line.strip() for name in lists for line in Path(name).read_text().splitlines())
    return sorted({line for line in lines if line and not line.startswith("#")})


def is_installed(package: str) -> bool:
    query = ["dpkg-query", "--show", "--showformat=${db:Status-Status}", package]
    return subprocess.run(query, capture_output=True, text=True).stdout.startswith("installed")


def main(lists: list[str]) -> int:
    packages = listed_packages(lists)
    if shutil.which("apt-get") is None:
        print(f"No apt here. Install the equivalents of: {' '.join(packages)}", file=sys.stderr)
        return 0
    missing = [package for package in packages if not is_installed(package)]
    if not missing:
        return 0
    print(f"Installing with apt: {' '.join(missing)}", flush=True)
    prefix = [] if os.geteuid() == 0 else ["sudo"]
    if prefix and shutil.which("sudo") is None:
        print(f"No sudo here. As root, run: apt-get install {' '.join(missing)}", file=sys.stderr)
        return 1
    apt = [*prefix, "env", "DEBIAN_FRONTEND=noninteractive", "apt-get", "-qq"]
    # One unreachable third-party source fails the update, and need not stop the install.
    subprocess.run([*apt, "update"])
    return subprocess.run([*apt, "install", "-y", "--no-install-recommends", *missing]).returncode


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
