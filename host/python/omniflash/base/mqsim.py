"""Reads MQSim's ssdconfig.xml as a profile's fields, and says what a profile cannot hold."""

import json
import math
import os
import warnings
from collections import defaultdict
from xml.etree import ElementTree

from omniflash._core import InputError
from omniflash.base.text import decoded

PAGE_BYTES = 4096
MOST_QUEUE_DEPTH = 1024
MOST_CHARACTERS = 1 << 16
ROOT = "Execution_Parameter_Set"
# The pages of a cell, as they stand in the names of MQSim's latencies.
CELL_PAGES = {"SLC": ("LSB",), "MLC": ("LSB", "MSB"), "TLC": ("LSB", "CSB", "MSB")}
# Fields that have no counterpart, under what omniflash does in their place. A value after = is the
# one that means the same as that.
FIXED = {
    "the drive is NAND behind NVMe, and a channel has only a rate": """Memory_Type=FLASH
        HostInterface_Type=NVME SATA_Processing_Delay Flash_Comm_Protocol=NVDDR2
        Page_Metadat_Capacity""",
    "the whole map is by page, in card memory": """Address_Mapping=PAGE_LEVEL
        Ideal_Mapping_Table=TRUE CMT_Capacity CMT_Sharing_Mode""",
    "the cache is one write buffer, timed by the memory_ fields": """Caching_Mechanism=SIMPLE
        Data_Cache_Sharing_Mode=SHARED Data_Cache_DRAM_Row_Size Data_Cache_DRAM_Data_Rate
        Data_Cache_DRAM_Data_Busrt_Size Data_Cache_DRAM_tRCD Data_Cache_DRAM_tCL
        Data_Cache_DRAM_tRP""",
    "the controller and --policy decide this": """Plane_Allocation_Scheme
        Transaction_Scheduling_Policy GC_Block_Selection_Policy=GREEDY Use_Copyback_for_GC
        Preemptible_GC_Enabled Dynamic_Wearleveling_Enabled=TRUE
        Preferred_suspend_erase_time_for_read Preferred_suspend_erase_time_for_write
        Preferred_suspend_write_time_for_read""",
    "replay's --seed, --age and --latencies do this": """Seed Enabled_Preconditioning
        Enable_ResponseTime_Logging=FALSE ResponseTime_Logging_Period_Length""",
}


def as_toml(path: str | os.PathLike[str], name: str) -> str | None:
    """Translate the file, with a warning for what is lost; or give None if it is not XML."""
    with open(path, "rb") as file, decoded(file, "replace") as stream:
        text = stream.read(MOST_CHARACTERS + 1).lstrip()
    if not text.startswith("<"):
        return None
    if len(text) > MOST_CHARACTERS:
        raise InputError(f"{name}: not MQSim's ssdconfig.xml, which has at most 64 KiB")
    fields, unhonoured = translate(text, name)
    for line in unhonoured:
        warnings.warn(f"{name}: not honoured: {line}", stacklevel=1)
    named = {"name": name, **fields}
    return "\n".join(f"{key} = {json.dumps(named[key], ensure_ascii=False)}" for key in named)


def translate(text: str, name: str) -> tuple[dict[str, float], list[str]]:
    """Return the profile's fields, and a line for each group of MQSim's that is not honoured."""
    config = _Config(text, name)
    fields = {**_geometry(config), **_timing(config), **_controller(config)}
    fixed = {
        field: (reason, same)
        for reason, entries in FIXED.items()
        for field, _, same in (entry.partition("=") for entry in entries.split())
    }
    for field, value in config.unread.items():
        reason, same = fixed.get(field, ("omniflash knows no such field", ""))
        if not same or value.upper() != same:
            config.unhonoured[reason].append(field)
    return fields, [f"{', '.join(names)}: {why}" for why, names in config.unhonoured.items()]


class _Config:
    def __init__(self, text: str, name: str) -> None:
        self.name = name
        try:
            root = ElementTree.fromstring(text)
        except ElementTree.ParseError as error:
            raise InputError(f"{name}: not valid XML: {error}") from None
        if root.tag != ROOT:
            raise InputError(f"{name}: not MQSim's ssdconfig.xml, whose outer element is {ROOT}")
        self.values: dict[str, str] = {}
        for element in root.iter():
            if len(element) == 0 and not element.tag.endswith("_Set"):
                value = (element.text or "").strip()
                if self.values.setdefault(element.tag, value) != value:
                    raise InputError(f"{name}: {element.tag} has two values; remove one")
        self.unread = dict(self.values)
        self.unhonoured: dict[str, list[str]] = defaultdict(list)

    def text(self, field: str) -> str:
        if field not in self.values:
            raise InputError(f"{self.name}: has no {field}; add it, as in MQSim's own file")
        self.unread.pop(field, None)
        return self.values[field]

    def number(self, field: str, *, zero: bool = False) -> float:
        try:
            value = float(self.text(field))
        except ValueError:
            value = math.nan
        if not (0 <= value < 2**62 and (zero or value > 0)):
            raise self._wrong(field, "a number of 0 or more" if zero else "a number above 0")
        return value

    def count(self, field: str, most: int = 1 << 20) -> int:
        if not (value := self.number(field)).is_integer() or value > most:
            raise self._wrong(field, f"a whole number up to {most:,}")
        return int(value)

    def share(self, field: str) -> float:
        if (value := self.number(field, zero=True)) >= 1:
            raise self._wrong(field, "a share below 1")
        return value

    def choice(self, field: str, *choices: str) -> str:
        if (value := self.text(field).upper()) not in choices:
            raise self._wrong(field, f"one of {', '.join(choices)}")
        return value

    def _wrong(self, field: str, expected: str) -> InputError:
        return InputError(f"{self.name}: {field} is {self.values[field][:40]!r}, not {expected}")


def _geometry(config: _Config) -> dict[str, float]:
    page_bytes = config.count("Page_Capacity")
    pages, rest = divmod(config.count("Page_No_Per_Block") * page_bytes, PAGE_BYTES)
    if page_bytes != PAGE_BYTES:
        config.unhonoured[
            f"pages are 4 KiB, so a block {'nearly ' if rest else ''}keeps its size, and a read or "
            f"a program takes the same time for {PAGE_BYTES / page_bytes:g} times the bytes"
        ].append("Page_Capacity")
    planes = config.count("Plane_No_Per_Die", 1024)
    if planes > 1:
        config.unhonoured["each plane works alone, as a die does"].append("Plane_No_Per_Die")
    dies = config.count("Chip_No_Per_Channel", 1024) * config.count("Die_No_Per_Chip", 1024)
    return {
        "channels": config.count("Flash_Channel_Count"),
        "planes_per_channel": dies * planes,
        "blocks_per_plane": config.count("Block_No_Per_Plane"),
        "pages_per_block": pages,
        "stripe_width": 0,
        "export_share": round(1 - config.share("Overprovisioning_Ratio"), 12),
    }


def _timing(config: _Config) -> dict[str, float]:
    fields: dict[str, float] = {}
    pages = CELL_PAGES[config.choice("Flash_Technology", *CELL_PAGES)]
    for operation in ("read", "program"):
        stem = f"Page_{operation.title()}_Latency_"
        times_us = [config.number(stem + page) / 1000 for page in pages]
        for page in CELL_PAGES["TLC"]:  # MQSim too ignores the pages that a cell lacks
            config.unread.pop(stem + page, None)
        fast_us, varies = min(times_us), len(set(times_us)) > 1
        fields[f"{operation}_us"] = fast_us
        fields[f"slow_{operation}_us"] = 2 * sum(times_us) / len(pages) - fast_us if varies else 0
        if varies and len(pages) == 3:
            reason = "pages have two speeds, so the slower one keeps the mean of the three"
            config.unhonoured[reason] += [stem + page for page in pages[1:]]
    bytes_per_us = config.count("Flash_Channel_Width") * config.number("Channel_Transfer_Rate")
    fields["transfer_us"] = round(PAGE_BYTES / bytes_per_us, 3)
    fields["erase_us"] = config.number("Block_Erase_Latency") / 1000
    return fields | _suspension(config)


def _suspension(config: _Config) -> dict[str, float]:
    support = config.choice("CMD_Suspension_Support", "NONE", "PROGRAM", "ERASE", "PROGRAM_ERASE")
    delays = {kind: f"Suspend_{kind.title()}_Time" for kind in ("PROGRAM", "ERASE")}
    times_us = {config.number(delays[kind], zero=True) / 1000 for kind in delays if kind in support}
    for field in delays.values():
        config.unread.pop(field, None)
    if support in delays:
        reason = "a read suspends both programs and erases, or neither; here it suspends both"
        config.unhonoured[reason].append("CMD_Suspension_Support")
    if len(times_us) > 1:
        config.unhonoured["every suspend takes the longer of the two"] += delays.values()
    return {"suspend": True, "suspend_us": max(times_us)} if times_us else {"suspend": False}


def _controller(config: _Config) -> dict[str, float]:
    depths = {field: config.count(field) for field in ("IO_Queue_Depth", "Queue_Fetch_Size")}
    if min(depths.values()) > MOST_QUEUE_DEPTH:
        config.unhonoured[f"at most {MOST_QUEUE_DEPTH} commands are in the drive"] += depths
    levels = config.choice("Static_Wearleveling_Enabled", "TRUE", "FALSE") == "TRUE"
    spread = config.count("Static_Wearleveling_Threshold")
    return {
        "buffer_bytes": config.count("Data_Cache_Capacity", 1 << 40),
        "gc_start_share": config.share("GC_Exec_Threshold"),
        "gc_force_share": config.share("GC_Hard_Threshold"),
        "wear_spread": spread if levels else 0,
        "rated_erases": config.count("Block_PE_Cycles_Limit", 1 << 30),
        "queue_depth": min(MOST_QUEUE_DEPTH, *depths.values()),
        "link_gb_per_s": config.number("PCIe_Lane_Bandwidth") * config.count("PCIe_Lane_Count"),
    }
