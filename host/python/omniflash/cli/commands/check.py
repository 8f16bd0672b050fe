"""`omniflash check`."""

import argparse
from typing import Any

import omniflash
from omniflash.cli.common import Subparsers, print_json, print_table, progress_bar
from omniflash.cli.file_options import add_image_command, printable
from omniflash.drive.health import check_image, health_rows

MOST_LISTED = 20
COUNTS = (
    *("stripes", "pages", "files", "map_errors", "damaged_pages", "repaired_pages"),
    *("damaged_records", "repaired_records"),
)


def register(subparsers: Subparsers) -> None:
    parser = add_image_command(subparsers, "check", "audit a drive's map, parity and files", run)
    parser.add_argument(
        "--repair",
        action="store_true",
        help="scrub, rewrite what can be rebuilt, and save what is left",
    )


def run(options: argparse.Namespace) -> None:
    with progress_bar("checking") as progress:
        report = check_image(
            options.image,
            repair=options.repair,
            backend=options.backend,
            waves=options.waves,
            progress=progress,
        )
    if options.json:
        print_json(report)
    else:
        verdict = "clean" if report["clean"] else "damaged"
        print_table(f"{printable(options.image)}: {verdict}", ("field", "value"), rows(report))
    if not report["clean"]:
        raise omniflash.Error(f"{printable(options.image)}: {advise(report, options.repair)}")


def rows(report: dict[str, Any]) -> list[tuple[str, str]]:
    found = [(key.replace("_", " "), f"{report[key]:,}") for key in COUNTS if key in report]
    found.append(("lost pages", f"{len(report['lost_pages']):,}"))
    if report["lost_pages"]:
        found.append(("first lost", ", ".join(map(str, report["lost_pages"][:MOST_LISTED]))))
    found += [("unreadable file", printable(name)) for name in report.get("unreadable_files", ())]
    found += [("in doubt", doubt) for doubt in report["doubts"]]
    return found + health_rows(report["health"])


def advise(report: dict[str, Any], tried_repair: bool) -> str:
    if report.get("store_error"):
        return f"{report['store_error']}; restore the image from a copy"
    if report["doubts"]:
        return "it opens again, but " + "; and ".join(report["doubts"])
    if report["lost_pages"]:
        what = "files" if report.get("unreadable_files") else "pages"
        return f"some data is lost; write the listed {what} again from a copy"
    if report["map_errors"] or report["health"]["read_only"] or tried_repair:
        return "the drive cannot repair this; copy its data to a new image"
    return "no data is lost yet; run `omniflash check --repair` to rewrite what is damaged"
