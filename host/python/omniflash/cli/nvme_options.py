"""The part of `serve` that is about NVMe over Fabrics."""

import argparse
import json
import os
import signal

from omniflash import InputError, _core
from omniflash.cli import scratch
from omniflash.cli.array_options import array_settings
from omniflash.cli.file_options import printable
from omniflash.serving import nbd
from omniflash.serving.keys import read_keys

STOP_SIGNALS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)
ONLY_FOR_NVME = ("nqn", "keys", "allow_host", "allow_anyone", "background_host", "background_share")


def text(value: str) -> str:
    if not value.isprintable():
        raise argparse.ArgumentTypeError(f"{value!r} has a character that cannot be in a name")
    return value


def add_nvme_options(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument_group("NVMe over Fabrics, on either fabric or both").add_argument
    where = "a lone PORT is on loopback, and port 0 is any that is free"
    add("--nvme-tcp", metavar="HOST:PORT", type=text, help=where)
    add("--nvme-rdma", metavar="HOST:PORT", type=text, help="HOST is an RDMA device's address")
    add("--nqn", type=text, help="the subsystem's name; default: one made for the drive")
    add("--keys", metavar="FILE", help="let in only the hosts that prove a key in this file")
    for flag, summary in (
        ("--allow-host", "let in whoever claims to be a host so named"),
        ("--background-host", "give all of this host's queues low priority"),
    ):
        add(flag, metavar="NQN", type=text, action="append", help=f"{summary}; may be repeated")
    add(
        "--allow-anyone",
        action="store_true",
        default=None,
        help="let in whoever reaches the port; without this, --keys or --allow-host, only TCP on "
        "loopback is served, to this user and root",
    )
    add(
        "--background-share",
        metavar="SHARE",
        type=float,
        help="what low priority keeps of the drive beside other work, 0.1 to 0.9; default 0.1",
    )


def wants_nvme(options: argparse.Namespace) -> bool:
    """Raises InputError unless the options choose one protocol."""
    nvme = options.nvme_tcp is not None or options.nvme_rdma is not None
    if nvme == (options.nbd is not None):
        raise InputError("give either --nbd SOCKET, or --nvme-tcp or --nvme-rdma HOST:PORT")
    for name in ONLY_FOR_NVME:
        if not nvme and getattr(options, name) is not None:
            raise InputError(f"--{name.replace('_', '-')} needs --nvme-tcp or --nvme-rdma")
    return nvme


def announce(options: argparse.Namespace, server: _core.NvmeServer) -> None:
    if options.json:
        fields = {"images": options.images, "addresses": server.addresses, "nqn": server.nqn}
        print(json.dumps({**fields, "pid": os.getpid()}), flush=True)
        return
    print(
        f"Serving {', '.join(map(printable, options.images)) or scratch.NAME} "
        f"at {' and '.join(server.addresses)} as {server.nqn}. Stop with Ctrl-C.",
        flush=True,
    )


def serve_nvme(options: argparse.Namespace) -> None:
    server = _core.NvmeServer(
        options.images,
        [*array_settings(options), *scratch.scratch_settings(options)],
        policy=options.policy.strip().lower(),
        backend=options.backend,
        waves=options.waves or "",
        realtime=options.realtime,
        record=options.record or "",
        tcp=options.nvme_tcp,
        rdma=options.nvme_rdma,
        nqn=options.nqn or "",
        keyed_hosts=[] if options.keys is None else read_keys(options.keys),
        allowed_hosts=options.allow_host or [],
        allow_anyone=bool(options.allow_anyone),
        background_hosts=options.background_host or [],
        background_share=0.1 if options.background_share is None else options.background_share,
        threads=options.threads or (nbd.REALTIME_THREADS if options.realtime else nbd.THREADS),
    )
    stop, wake = os.pipe2(os.O_NONBLOCK | os.O_CLOEXEC)
    signal.set_wakeup_fd(wake)
    for number in STOP_SIGNALS:
        if signal.getsignal(number) != signal.SIG_IGN or number != signal.SIGHUP:  # as under nohup
            signal.signal(number, lambda *_: None)
    announce(options, server)
    server.run(stop)
