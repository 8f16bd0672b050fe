"""`omniflash array`."""

import argparse
import os

from omniflash import Error
from omniflash.cli.common import Subparsers, add_command, print_json, print_table, progress_bar
from omniflash.cli.file_options import printable, readable_size
from omniflash.serving.arrays import ServedArray, Status, check_array, describe_array, find_control

SOCKET_HELP = "the array's NBD socket, or its --control socket"


def register(subparsers: Subparsers) -> None:
    group = subparsers.add_parser("array", help="look at a parity array, or change its members")
    actions = group.add_subparsers(required=True, metavar="COMMAND")

    add = add_command(actions, "status", "show the array's state and members", status).add_argument
    add("names", metavar="SOCKET|DRIVE", nargs="+", help=f"{SOCKET_HELP}; if stopped, its drives")
    add("--wait", action="store_true", help="first wait for a rebuild to end")

    add = add_command(actions, "fail", "take a member out of a served array", fail).add_argument
    add("socket", metavar="SOCKET", help=SOCKET_HELP)
    add("member", metavar="MEMBER", help="a drive, or its position")

    summary = "rebuild a served array's missing member on another drive"
    add = add_command(actions, "replace", summary, replace).add_argument
    add("socket", metavar="SOCKET", help=SOCKET_HELP)
    add("drive", metavar="DRIVE", help="a blank raw image, or a remote drive")
    add("--overwrite", action="store_true", help="wipe the drive if it is not blank")
    add("--no-wait", action="store_true", help="return once the rebuild has begun")

    add = add_command(
        actions, "check", "compare a stopped array with its parity", check
    ).add_argument
    add("drives", metavar="DRIVE", nargs="+")
    add("--repair", action="store_true", help="work out wrong parity anew from the data")


def status(options: argparse.Namespace) -> None:
    first, *others = options.names
    served = not others and (find_control(first) or not os.path.isfile(first))
    if not served or "://" in first:
        show(options, describe_array(options.names))
    elif options.wait:
        wait_and_show(options, ServedArray(first))
    else:
        show(options, ServedArray(first).status())


def fail(options: argparse.Namespace) -> None:
    show(options, ServedArray(options.socket).fail(options.member))


def replace(options: argparse.Namespace) -> None:
    array = ServedArray(options.socket)
    begun = array.replace(options.drive, options.overwrite)
    if options.no_wait:
        show(options, begun)
    else:
        wait_and_show(options, array)


def check(options: argparse.Namespace) -> None:
    with progress_bar("checking") as progress:
        report = check_array(options.drives, options.repair, progress)
    show(options, report)
    if not options.json:
        verdict = " (now repaired)" if report["repaired"] else ""
        print(f"Rows with wrong parity or an unreadable page: {report['wrong_rows']:,}{verdict}")
    if report["wrong_rows"] and not options.repair:
        raise Error("some parity is wrong; if the data is right, run this again with --repair")


def wait_and_show(options: argparse.Namespace, array: ServedArray) -> None:
    with progress_bar("rebuilding") as progress:
        report = array.wait(progress)
    show(options, report)
    if report["state"] != "healthy":
        cause = report["failure"] or (report["rebuild"] or {}).get("failure") or "a member is gone"
        raise Error(f"the array is not rebuilt: {cause}")


def show(options: argparse.Namespace, report: Status) -> None:
    if options.json:
        print_json(report)
        return
    rows = []
    for member in report["members"]:
        note = member["failure"] or ""
        if member["state"] == "rebuilding":
            note = report["rebuild"]["failure"] or f"{report['rebuild']['share']:.1%} done"
        drive = printable(member["drive"] or "-")
        rows.append((drive, member["position"], member["state"], printable(note)))
    title = f"Array {report['id']}, {readable_size(report['capacity_bytes'])}: {report['state']}"
    print_table(title, ("drive", "position", "state", "note"), rows)
