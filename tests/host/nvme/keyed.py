"""Two hosts with keys, and the file that names them."""

from pathlib import Path

from tests.host.nvme.chap import Key
from tests.host.nvme.wire import HOST

KEY, CONTROLLER_KEY, OTHER_KEY = Key(1), Key(2, 64, 3), Key(3, 48, 1)
OTHER = "nqn.2026-01.test:other"


def private(name, text, encoding="utf-8"):
    Path(name).write_text(text, encoding, newline="")
    Path(name).chmod(0o600)
    return str(name)


def keys(first="", second=""):
    text = f"{HOST} {KEY} {CONTROLLER_KEY} {first}\n{OTHER} {OTHER_KEY} {second}\n"
    return f"--keys={private('keys', text)}"
