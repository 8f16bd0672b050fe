"""GNU grep as the judge, and seeded texts for it."""

import os
import subprocess

KEYWORDS = {
    "F": "fixed_strings",
    "E": "extended_regexp",
    "i": "ignore_case",
    "v": "invert_match",
    "c": "count",
    "n": "line_number",
}
PLACES = ["host", "device", "ratio", "dynamic", "auto"]


def gnu_grep(flags, patterns, path):
    """Its exit status and its output."""
    command = ["grep", f"-a{flags}", "-f", "-", path]
    listed = b"".join(pattern + b"\n" for pattern in patterns)
    done = subprocess.run(
        command, input=listed, capture_output=True, env=os.environ | {"LC_ALL": "C"}
    )
    return done.returncode, done.stdout


def our_grep(drive, flags, patterns, source, **options):
    found = drive.grep(patterns, source, **{KEYWORDS[flag]: True for flag in flags}, **options)
    assert "c" in flags or len(found.lines) == found.matches
    printed = b"%d\n" % found.matches if "c" in flags else found.data
    return (0 if found.matches else 1, printed), found.report


def log_text(rng, lines):
    words = [
        b"GET",
        b"PUT",
        b"/index",
        b"/login",
        b"alice",
        b"Bob",
        b"200",
        b"404",
        b"\xe2\x82\xac",
    ]
    return b"".join(
        b"%06d %s%s\n"
        % (
            number,
            b" ".join(rng.choices(words, k=rng.randrange(18))),
            b" ERROR disk %d timed out" % rng.randrange(99) if rng.random() < 0.004 else b"",
        )
        for number in range(lines)
    )


def lz4(*options, data):
    command = ["lz4", "-c", *options]
    return subprocess.run(command, input=data, capture_output=True, check=True).stdout
