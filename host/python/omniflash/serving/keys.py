"""Reads the file of `serve --keys`: the hosts, their keys, and what each may use."""

import os
import stat

from omniflash import InputError, _core
from omniflash.base.text import decoded

MOST_CHARACTERS = 1 << 20
FORM = "a line is HOSTNQN KEY [CONTROLLER_KEY] [namespaces=NAME,...] [lease]"


def read_keys(path: str | os.PathLike[str]) -> list[_core.KeyedHost]:
    """No message quotes the file, since any word of it may be a key in the wrong place."""
    name = os.fspath(path)
    if "DHHC-1:" in name:
        raise InputError("--keys takes a file, never a key, since others can see a command line")
    try:
        with open(path, "rb") as file:
            mode = os.fstat(file.fileno()).st_mode
            if stat.S_ISREG(mode) and mode & 0o077:
                raise InputError(f"{name}: other users have access to it; `chmod 600` it")
            with decoded(file, errors="replace") as stream:
                text = stream.read(MOST_CHARACTERS + 1)
    except OSError as error:
        raise InputError(f"{name}: {error.strerror}") from None
    if len(text) > MOST_CHARACTERS:
        raise InputError(f"{name}: is longer than {MOST_CHARACTERS:,} characters")
    hosts = []
    for number, line in enumerate(text.splitlines(), 1):
        if words := line.partition("#")[0].split():
            origin = f"{name.encode(errors='replace').decode()}, line {number}"
            try:
                hosts.append(_host(words, origin))
            except InputError as error:
                raise InputError(f"{origin}: {error}") from None
    if not hosts:
        raise InputError(f"{name}: names no host; {FORM}")
    return hosts


def _host(words: list[str], origin: str) -> _core.KeyedHost:
    nqn, *rest = words
    keys = [word for word in rest if word.startswith("DHHC")]
    lists = [word.removeprefix("namespaces=") for word in rest if word.startswith("namespaces=")]
    lease = "lease" in rest
    if len(keys) not in (1, 2) or len(keys) + len(lists) + lease != len(rest):
        raise InputError(FORM)
    if any("DHHC-1:" in word for word in (nqn, *lists)) or "\ufffd" in nqn:
        raise InputError(f"{FORM}, in UTF-8 and with spaces between")
    return _core.KeyedHost(
        origin,
        nqn,
        keys[0],
        keys[1] if len(keys) == 2 else None,
        [name for names in lists for name in names.split(",")],
        lease,
    )
