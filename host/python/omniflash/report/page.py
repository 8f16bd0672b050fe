"""Lays the report out as HTML. All text goes through `element`, which escapes it."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from html import escape
from importlib.resources import files
from pathlib import PurePath

from matplotlib.figure import Figure

from omniflash.replaying.runs import Replay
from omniflash.report import figures, tables
from omniflash.report.contract import Score, score_workload
from omniflash.report.style import policy_looks
from omniflash.report.tables import Table
from omniflash.traces import Trace

# The page can load nothing and run nothing, whatever a name in it holds.
CONTENT_POLICY = "default-src 'none'; style-src 'unsafe-inline'; img-src data:"


class Html(str):
    """Text that is already markup."""


def element(tag: str, *children: object, **attributes: str) -> Html:
    inside = "".join(c if isinstance(c, Html) else escape(str(c)) for c in children)
    opening = "".join(
        f' {name.strip("_").replace("_", "-")}="{escape(value)}"'
        for name, value in attributes.items()
    )
    return Html(f"<{tag}{opening}>{inside}</{tag}>" + ("" if tag in ("span", "td", "th") else "\n"))


def section(title: str, note: str, *content: Html) -> Html:
    return element("section", element("h2", title), element("p", note, class_="note"), *content)


def table_section(table: Table, *after: Html, colours: Mapping[str, str] | None = None) -> Html:
    title, note, header, rows = table

    def line(cells: Sequence[object]) -> Html:
        label = list(cells[:1])
        if colours:
            label.insert(
                0, element("span", class_="key", style=f"background:{colours[str(cells[0])]}")
            )
        rest = (element("td", cell) for cell in cells[1:])
        return element("tr", element("th", *label, scope="row"), *rest)

    head = element("thead", element("tr", *(element("th", name, scope="col") for name in header)))
    grid = element("table", head, element("tbody", *map(line, rows)), class_="numbers")
    return section(title, note, element("div", grid, class_="wide"), *after)


def figure(draw: Callable[[Figure, Replay], None], result: Replay, label: str) -> Html:
    svg = Html(figures.inline_svg(draw, result))
    return element("figure", svg, class_="wide", role="img", aria_label=label)


def listing(title: str, items: Iterable[str], kind: str) -> Html:
    entries = [element("li", item) for item in items]
    if not entries:
        return Html()
    return element("aside", element("h3", title), element("ul", *entries), class_=kind)


def facts(pairs: Iterable[tuple[str, object]]) -> Html:
    return element(
        "dl", *(element("div", element("dt", name), element("dd", value)) for name, value in pairs)
    )


def rule_row(score: Score) -> Html:
    percent = "" if score.value is None else f"{score.value * 100:.0f}"
    bar = element("span", element("span", style=f"width:{percent or 0}%"), class_="bar")
    return element(
        "tr",
        element("th", score.rule, scope="row"),
        element("td", percent or tables.NONE, class_="score"),
        element("td", bar, element("span", score.verdict, class_="verdict")),
        element("td", score.sentence),
        class_=score.verdict.split()[0],
    )


def workload_section(result: Replay) -> Html:
    trace, profile = result.trace, result.profile
    if not isinstance(trace, Trace):
        note = "With every [global] setting written out."
        return section("The jobs", note, element("pre", element("code", trace.text())))
    scores, scored = score_workload(
        trace, profile["channels"], profile["pages_per_block"], result.settings.speed
    )
    part = "one pass of the trace" if scored == len(trace) else f"the first {scored:,} requests"
    return section(
        "The workload and the unwritten contract",
        f"Five rules that an SSD's clients should keep, after J. He (2019). Each is scored from "
        f"0 to 100 on {part}, whatever the policy.",
        element("div", element("table", *map(rule_row, scores), class_="rules"), class_="wide"),
    )


def heading(result: Replay, clock: str) -> Html:
    profile = result.profile
    kind = "A job file"
    if isinstance(trace := result.trace, Trace):
        kind = "A synthetic workload" if trace.synthetic else "A trace"
        kind += f" of {len(trace):,} requests"
    passes = f", {result.settings.repeat:,} times" if result.settings.repeat > 1 else ""
    pace = f" at {result.settings.speed:g}× speed" if result.settings.speed != 1 else ""
    array = (
        f"a RAID-5 array of {result.settings.drives} drives of "
        if result.settings.drives > 1
        else ""
    )
    where = " from a simulated drive, not measurements of hardware" if clock == "simulated" else ""
    return element(
        "header",
        element("p", "omniflash replay", class_="product"),
        element("h1", PurePath(result.trace.name).name),
        element(
            "p",
            f"{kind}, replayed{pace}{passes} on "
            f"{array}profile {profile['name']}: {profile['channels']} channels of "
            f"{profile['planes_per_channel']} planes. ",
            element("strong", f"Latencies are in {clock} time{where}."),
        ),
    )


def sections(result: Replay, extra_tables: Sequence[Table]) -> Iterable[Html]:
    colours = {
        policy: look.colour for policy, look in zip(result, policy_looks(result), strict=True)
    }
    document = result.document()
    yield heading(result, document["clock"])
    yield listing("Warnings", result.warnings, "warnings")
    yield table_section(tables.read_table(document), colours=colours)
    yield section(
        "Latency CDFs",
        "Each further nine takes the same height, so the tail is as legible as the median. Further "
        "left is better. The top of a curve is the slowest request. Anything "
        "under 0.1 µs is drawn there.",
        figure(figures.cdfs, result, "Read and write latency CDFs for each policy"),
    )
    if any(run["why"] for run in document["runs"].values()):
        bars = figure(figures.causes, result, "The causes of read latency for each policy")
        yield table_section(tables.why_table(document), bars, colours=colours)
    yield table_section(tables.write_table(document), colours=colours)
    yield table_section(tables.throughput_table(document), colours=colours)
    if rows := tables.extra_rows(list(document["runs"].values())):
        title = "The array" if result.settings.drives > 1 else "Predictions of late reads"
        yield table_section((title, "", ["", *result], rows))
    yield section(
        "Latency over time",
        "The line is the median of each interval, and the bar rises to its slowest request. A "
        "cross marks a slowest request that met GC.",
        figure(figures.timeline, result, "Median and worst latency over time for each policy"),
    )
    simulated = result.clock == "simulated"
    by_plane = []
    if simulated:  # a card counts its collections, and does not say where or when they ran
        yield section(
            "Garbage collection by plane and time",
            "A cell is coloured if its plane collected in that interval, and darker the longer it "
            "did.",
            figure(figures.collections, result, "A map of GC by plane and time for each policy"),
        )
        label = "Programs by cause, and erases by plane, for each policy"
        by_plane.append(figure(figures.wear, result, label))
    yield table_section(tables.wear_table(result, document), *by_plane, colours=colours)
    yield workload_section(result)
    yield from map(table_section, extra_tables)
    yield section(
        "How to reproduce this",
        "The same trace, profile and seed give the same "
        + ("simulated figures." if simulated else "requests. Wall times vary from run to run."),
        element("pre", element("code", result.command)) if result.command else Html(),
        facts(tables.run_facts(result, document)),
        listing("Notes on the trace", result.trace.notes, "notes"),
        element("details", element("summary", "The profile"), facts(result.profile.items())),
    )


def render_page(result: Replay, extra_tables: Sequence[Table]) -> str:
    head = element(
        "head",
        Html('<meta charset="utf-8">\n'),
        Html('<meta name="viewport" content="width=device-width, initial-scale=1">\n'),
        Html(f'<meta http-equiv="Content-Security-Policy" content="{CONTENT_POLICY}">\n'),
        element("title", f"omniflash replay: {result.trace.name}"),
        element("style", Html((files("omniflash.report") / "page.css").read_text("utf-8"))),
    )
    body = element("body", element("main", *sections(result, extra_tables)))
    return "<!DOCTYPE html>\n" + element("html", head, body, lang="en")
