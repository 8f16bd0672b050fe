"""One random trace, written in every format, unit and spelling, comes back the same or is refused.

A refusal must name an option, and with the right options the trace must come back.
"""

import itertools
import random
from datetime import UTC, datetime, timedelta
from decimal import Decimal

import pytest

from omniflash import InputError, _core
from omniflash.traces import TRIM
from tests.support.packing import PACKINGS
from tests.support.traces import FORMATS, read_text, requests_of, text_in

SEEDS = range(3)
NANOSECONDS = {"ns": 1, "us": 10**3, "ms": 10**6, "s": 10**9}
BYTES = {"bytes": 1, "sectors": 512}
# Requests a second. A five-column trace under 20, written in the next larger unit, reads as a busy
# one in the format's own unit: test_units.py has that.
RATES = (40, 700, 9000)


def random_trace(seed, rate=700, ops=(0, 0, 1), step_ns=1000):
    """Poisson arrivals in whole steps, and whole pages at aligned places."""
    dice = random.Random(f"{seed} {rate}")
    requests, time_ns = [], 0
    for _ in range(dice.randrange(60, 120)):
        offset, size = dice.randrange(1 << 24) * 4096, 4096 << dice.randrange(6)
        requests.append((time_ns, offset, size, dice.choice(ops)))
        time_ns += (1 + int(dice.expovariate(rate) * 1e9 / step_ns)) * step_ns
    return requests


def comes_back(folder, text, requests, **options):
    """Whether it did so with no option."""
    try:
        assert requests_of(read_text(folder, text)) == requests, text[:300]
    except InputError as error:
        named = [option for option in options if f"--{option.replace('_', '-')}" in str(error)]
        assert named, (str(error), text[:300])
        assert requests_of(read_text(folder, text, **options)) == requests, text[:300]
        return False
    return True


def exact(value, scale):
    return format(Decimal(value) / scale, "f")


def with_waits(requests, wait):
    lines, last_ns = ["fio version 2 iolog", "/f add", "/f open"], 0
    for time_ns, offset, size, op in requests:
        if time_ns:
            lines.append(f"/f wait {wait(time_ns, last_ns)} 0")
        lines.append(f"/f {['read', 'write'][op]} {offset} {size}")
        last_ns = time_ns
    return "\n".join(lines)


# The formats whose clocks are coarser than a microsecond, or that do not write times in each row.
COARSE = {
    "fiolog": (
        10**6,
        lambda rs: "".join(f"{t // 10**6}, 88123, {op}, {n}, {at}, 0\n" for t, at, n, op in rs),
    ),
    "tencent": (
        10**9,
        lambda rs: "".join(
            f"{1538323200 + t // 10**9},{at // 512},{n // 512},{op},1063\n" for t, at, n, op in rs
        ),
    ),
    "fio2": (10**6, lambda rs: with_waits(rs, lambda now, last: now // 10**6)),
    "fio2-manual": (1000, lambda rs: with_waits(rs, lambda now, last: (now - last) // 1000)),
}


def test_every_format_is_written_here():
    assert {format.name for format in _core.trace_formats()} == {*FORMATS, *COARSE}


@pytest.mark.parametrize("format", FORMATS)
def test_every_format_needs_no_option_in_any_packing(tmp_path, format):
    dice = random.Random(format)
    for seed, rate in itertools.product(SEEDS, RATES):
        requests = random_trace(seed, rate)
        text = text_in(format, requests).replace("\n", dice.choice(["\n", "\r\n"]))
        stored = text.encode(dice.choice(["utf-8", "utf-8-sig", "utf-16"]))
        trace = read_text(tmp_path, PACKINGS[dice.choice(sorted(PACKINGS))](stored))
        assert (trace.summary()["format"], requests_of(trace)) == (format, requests)


@pytest.mark.parametrize("format", COARSE)
def test_formats_with_other_clocks(tmp_path, format):
    step_ns, write = COARSE[format]
    for seed in SEEDS:
        requests = random_trace(seed, step_ns=step_ns)
        no_option = comes_back(tmp_path, write(requests), requests, format=format)
        assert no_option == (format != "fio2-manual")


@pytest.mark.parametrize(("time_unit", "address_unit"), [*itertools.product(NANOSECONDS, BYTES)])
@pytest.mark.parametrize("header", ["", "time device offset size is_read\n"])
def test_five_columns_in_every_unit(tmp_path, header, time_unit, address_unit):
    scale, block = NANOSECONDS[time_unit], BYTES[address_unit]
    for seed, rate, whole in itertools.product(SEEDS, RATES, (True, False)):
        requests = random_trace(seed, rate, step_ns=max(scale, 1000) if whole else 1000)
        rows = (
            f"{exact(t, scale)} 0 {at // block} {n // block} {1 - op}\n"
            for t, at, n, op in requests
        )
        comes_back(tmp_path, header + "".join(rows), requests, time_unit=time_unit)


def grouped(text, between, mark):
    whole, _, fraction = text.partition(".")
    return f"{int(whole):,}".replace(",", between) + (mark + fraction if fraction else "")


# How a number is written, from its plain text; and the separators that go with that.
SPELLINGS = {
    "plain": (lambda text: text, ",;\t| "),
    "float": (lambda text: text if "." in text else text + ".0", ",;\t "),
    "exponent": (lambda text: f"{Decimal(text):.15e}", ",; "),
    "decimal comma": (lambda text: text.replace(".", ","), ";\t"),
    "english": (lambda text: f'"{grouped(text, ",", ".")}"', ",;\t"),
    "german": (lambda text: grouped(text, ".", ","), ";\t"),
    "french": (lambda text: grouped(text, "\u202f", ","), ";"),
    "swiss": (lambda text: grouped(text, "'", "."), ";,"),
}
# A column's name, and what it holds for a read, a write and a trim.
OPERATIONS = [
    ("op", ("R", "W", "T")),
    ("Type", ("Read", "Write", "Discard")),
    ("rwbs", ("RA", "WBS", "DS")),
    ("ddir", ("0", "1", "2")),
    ("opcode", ("28", "2a", "42")),
    ("opcode", ("0x88", "0x8A", "0x42")),
    ("opcode", ("40", "42", "66")),
    ("opcode", ("136", "138", "66")),
]


@pytest.mark.parametrize("spelling", SPELLINGS)
@pytest.mark.parametrize("named", [True, False], ids=["units named", "units unnamed"])
def test_a_table_in_every_unit_and_spelling(tmp_path, spelling, named):
    spell, separators = SPELLINGS[spelling]
    dice = random.Random(spelling)
    for time_unit, offset_unit, size_unit, rate in itertools.product(
        NANOSECONDS, BYTES, BYTES, RATES
    ):
        requests = random_trace(dice.random(), rate, ops=(0, 0, 0, 1, 1, TRIM))
        op_name, op_words = dice.choice(OPERATIONS)
        full = [f"time_{time_unit}", f"offset_{offset_unit}", f"size_{size_unit}", op_name]
        table = [full if named else ["time", "offset", "size", op_name]]
        for time_ns, offset, size, op in requests:
            numbers = zip(
                (time_ns, offset, size),
                (NANOSECONDS[time_unit], BYTES[offset_unit], BYTES[size_unit]),
                strict=True,
            )
            table.append([*(spell(exact(*number)) for number in numbers), op_words[op]])
        order, separator = dice.sample(range(4), 4), dice.choice(separators)
        text = "".join(separator.join(row[at] for at in order) + "\n" for row in table)
        columns = [full[at] for at in order]
        no_option = comes_back(tmp_path, text, requests, columns=columns, time_unit=time_unit)
        assert no_option or not named


def near_midnight(time_ns):
    return datetime(2024, 2, 29, 23, 59, 59, 990_000, UTC) + timedelta(microseconds=time_ns // 1000)


@pytest.mark.parametrize(
    "spell",
    [
        lambda t: near_midnight(t).isoformat(),
        lambda t: f"{near_midnight(t):%H:%M:%S.%f}",
        lambda t: exact(1_700_000_000 * 10**9 + t, 1),
        lambda t: exact(1_700_000_000 * 10**9 + t, 10**3),
        lambda t: exact(1_700_000_000 * 10**9 + t, 10**6),
        lambda t: exact(1_700_000_000 * 10**9 + t, 10**9),
        lambda t: exact(133_000_000_000_000_000 * 100 + t, 100),
    ],
    ids=["iso", "past midnight", "unix ns", "unix us", "unix ms", "unix s", "file time"],
)
def test_dates_settle_their_own_unit(tmp_path, spell):
    for seed, rate in itertools.product(SEEDS, RATES):
        requests = random_trace(seed, rate)
        rows = (f"{spell(t)},{'RW'[op]},{at},{size}\n" for t, at, size, op in requests)
        assert comes_back(tmp_path, "time,op,offset,size\n" + "".join(rows), requests)
