"""`omniflash grep`."""

import argparse
import codecs
import re
import sys
from collections.abc import Iterator, Sequence
from contextlib import redirect_stdout
from typing import Any

from omniflash import InputError
from omniflash.cli.common import Subparsers, add_command, print_json, warn
from omniflash.cli.compute import add_compute_options, computing, print_report, report_json, source

MOST_PATTERN_BYTES = 1 << 20
FLAGS = {
    "-F": ("fixed_strings", "the patterns are plain strings"),
    "-E": ("extended_regexp", "the patterns are extended regular expressions, not basic ones"),
    "-i": ("ignore_case", "let ASCII letters match in either case"),
    "-v": ("invert_match", "select the lines that do not match"),
    "-c": ("count", "print only how many lines are selected"),
    "-n": ("line_number", "put its number before each line"),
}
# Goes before the value of -e, which argparse would otherwise misread if it began with - or =.
GUARD = ":"


def guarded(words: Sequence[str]) -> Iterator[str]:
    rest = iter(words)
    for word in rest:
        if word == "--":
            yield from (word, *rest)
        elif found := re.fullmatch(r"-([FEaivcn]*)e(.+)?|--regexp(?:=(.*))?", word, re.DOTALL):
            if found[1]:
                yield f"-{found[1]}"
            value = found[2] or found[3]
            if value is None:
                value = next(rest, None)
            yield "-e" if value is None else f"--regexp={GUARD}{value}"
        else:
            yield word


def register(subparsers: Subparsers) -> None:
    parser: Any = add_command(subparsers, "grep", "print a file's lines that match patterns", run)
    parser.usage = "%(prog)s [OPTION...] (PATTERN | -e PATTERN... | -f FILE) FILE"
    parser.allow_abbrev = False
    parser.set_defaults(failure_status=2)  # as in grep, 1 means that no line was selected
    parse = parser.parse_known_args
    parser.parse_known_args = lambda words, namespace: parse(list(guarded(words)), namespace)
    parser.add_argument("pattern", metavar="PATTERN").required = False
    parser.add_argument(
        "file", metavar="FILE", help="plain or LZ4; - or nothing for standard input"
    ).required = False
    for short, (name, summary) in FLAGS.items():
        parser.add_argument(short, f"--{name.replace('_', '-')}", action="store_true", help=summary)
    parser.add_argument("-a", "--text", action="store_true", help="every file is text in any case")
    many = {"action": "append", "default": []}
    parser.add_argument("-e", "--regexp", metavar="PATTERN", help="may be repeated", **many)
    parser.add_argument(
        "-f", "--file", metavar="FILE", dest="lists", help="holds a pattern on each line", **many
    )
    add_compute_options(parser)


def read_patterns(name: str) -> list[bytes]:
    with open(0 if name == "-" else name, "rb", closefd=name != "-") as file:
        text = file.read(MOST_PATTERN_BYTES + 1)
    if len(text) > MOST_PATTERN_BYTES:
        raise InputError(f"{name}: the patterns may hold at most 1 MiB in all")
    if text.startswith((codecs.BOM_UTF8, codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        warn(f"{name}: its byte-order mark counts as part of a pattern; save it as plain UTF-8")
    elif b"\r" in text:
        warn(f"{name}: its carriage returns count as part of the patterns; end lines with LF alone")
    elif re.search(rb"^\n", text, re.MULTILINE):
        warn(f"{name}: it has an empty line, a pattern that every line matches")
    elif re.search(rb"[ \t]$", text, re.MULTILINE):
        warn(f"{name}: a line of it ends in a space, which counts as part of the pattern")
    return [text.removesuffix(b"\n")] if text else []


def take_patterns(options: argparse.Namespace) -> list[str | bytes]:
    """Leaves the file to search in `options.file`."""
    words = [word for word in (options.pattern, options.file) if word is not None]
    patterns: list[str | bytes] = [pattern.removeprefix(GUARD) for pattern in options.regexp]
    if not options.regexp and not options.lists:
        if not words:
            raise InputError("give a PATTERN, or -e or -f, and then a FILE")
        patterns.append(words.pop(0))
    if len(words) > 1 or (not words and options.drive is not None):
        raise InputError("give one FILE to search")
    options.file = words[0] if words else "-"
    return patterns + [pattern for name in options.lists for pattern in read_patterns(name)]


def selects_nothing(patterns: list[str | bytes], inverted: bool) -> bool:
    """GNU grep sees this from the patterns alone, and then prints not even a count."""
    return bool(patterns) and not any(patterns) if inverted else not patterns


def run(options: argparse.Namespace) -> int:
    patterns = take_patterns(options)
    flags = {name: getattr(options, name) for name, _ in FLAGS.values()}
    prints_lines = not (options.json or options.count)
    # A bar would be drawn over the lines.
    with computing(options, "" if prints_lines else "Searching") as (drive, keywords):
        target = sys.stdout.buffer if prints_lines else None
        found = drive.grep(patterns, source(options), target, **flags, **keywords)
    if options.json:
        lines = [line.decode(errors="backslashreplace") for line in found.lines]
        answer = {"matches": found.matches} | ({} if options.count else {"lines": lines})
        print_json(answer | report_json(options, found.report))
    elif options.count and not selects_nothing(patterns, options.invert_match):
        print(found.matches, flush=True)
    if options.explain and not options.json:
        with redirect_stdout(sys.stderr):
            print_report(options, found.report)
    return 0 if found.matches else 1
