"""An image's health and wear, and its audit."""

import os
from collections.abc import Callable
from typing import Any

from omniflash import _core
from omniflash.serving.nvme import require_local

PAGE_BYTES = 4096
PROGRAM_KINDS = ("host", "gc", "parity", "metadata")


def describe_health(path: str | os.PathLike[str]) -> dict[str, Any]:
    """The `health` of `omniflash info --json`. Every count is since the image was formatted."""
    return health_document(_core.read_image_health(path))


def check_image(
    path: str | os.PathLike[str],
    *,
    repair: bool = False,
    backend: str = "model",
    waves: str | None = None,
    progress: Callable[[float], None] = lambda _: None,
) -> dict[str, Any]:
    """Audit the map, every page, parity and the files: what `omniflash check --json` prints."""
    require_local(path)
    report = _core.check_image(path, repair, backend, waves or "", progress)
    document = {
        "image": os.fspath(path),
        "clean": report.clean,
        "stripes": report.audit.stripes,
        "pages": report.audit.pages,
        "map_errors": report.audit.map_errors,
        "damaged_pages": report.audit.damaged_pages,
        "repaired_pages": report.repaired_pages,
        "lost_pages": report.audit.lost_pages,
        "damaged_records": report.damaged_records,
        "repaired_records": report.repaired_records,
        "doubts": report.doubts,
    }
    if report.has_files:
        document |= {
            "files": report.files,
            "unreadable_files": [os.fsdecode(name) for name in report.unreadable_files],
            "store_error": report.store_error or None,
        }
    return {**document, "health": health_document(report.health)}


def health_rows(health: dict[str, Any]) -> list[tuple[str, str]]:
    """The same for a table."""
    erases, amplification = health["erases"], health["write_amplification"]
    wear = f"{erases['mean']:,.1f} ({erases['least']:,} to {erases['most']:,})"
    rows = [
        ("health", f"read-only: {health['read_only']}" if health["read_only"] else "writable"),
        ("bad blocks", f"{health['bad_blocks']:,} ({health['factory_bad_blocks']:,} from new)"),
        ("blocks that it can still lose", f"{health['spare_blocks']:,}"),
        ("erases a block", wear),
    ]
    if health["life_used"] is not None:
        rows.append(("rated life used", f"{health['life_used']:.1%}"))
    if health["dead_planes"]:
        rows.append(("dead planes", ", ".join(map(str, health["dead_planes"]))))
    rows.append(("write amplification", f"{amplification:.2f}" if amplification else "none yet"))
    counts = ("repaired_pages", "refreshed_pages", "scrubbed_pages", "unrecovered_reads")
    return rows + [(f"{key.replace('_', ' ')} so far", f"{health[key]:,}") for key in counts]


def health_document(health: _core.Health) -> dict[str, Any]:
    counts = dict(health.lifetime)
    written = counts.pop("written_pages")
    programs = {kind: counts.pop(f"{kind}_programs") for kind in PROGRAM_KINDS}
    return {
        "read_only": health.read_only or None,
        "dead_planes": health.dead_planes,
        "bad_blocks": health.bad_blocks,
        "factory_bad_blocks": health.factory_bad_blocks,
        "spare_blocks": health.spare_blocks,
        "erases": {
            "least": health.least_erases,
            "mean": health.mean_erases,
            "most": health.most_erases,
        },
        "life_used": health.mean_erases / health.rated_erases if health.rated_erases else None,
        "written_bytes": written * PAGE_BYTES,
        "programs": programs,
        "write_amplification": sum(programs.values()) / written if written else None,
        **counts,
    }
