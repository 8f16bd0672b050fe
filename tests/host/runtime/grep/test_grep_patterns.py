"""Patterns mean what they do to GNU grep, on the host and through the card's filter."""

import os
import random

import pytest

import omniflash
from tests.host.runtime.grep.support import gnu_grep, our_grep

pytestmark = pytest.mark.filterwarnings("ignore:the host did the search")

CASES = int(os.environ.get("FUZZ_CASES", 250))
FIRST_SEED = int(os.environ.get("FUZZ_SEED", 0))
ATOMS = [
    *("a", "b", "c", "A", "ab", "abc", "cab", " ", "_", "1", "\xe9", ".", r"\.", r"\*"),
    *("[ab]", "[^a]", "[a-c]", "[]a]", "[[:digit:]]", "[^[:alpha:] ]", "[[:upper:]_]"),
    *(r"\w", r"\W", r"\s", r"\S"),
]
ASSERTIONS = ["^", "$", r"\<", r"\>", r"\b", r"\B"]
REPEATS = ["*", "+", "?", "{2}", "{1,3}", "{2,}", "{,2}", "{0}"]
ODDITIES = [
    *("", "^", "$", "^$", "*a", "^*", r"\(*a\)", "(*a)", "a**", "+a", r"\+a", "a|", "|", r"a\|"),
    *("a^b", "a$b", "^^a", "a$$", r"\(^a\)", r"\(a$\)", "(", ")", "a)", "()", r"\(", r"\)", "\\"),
    *("a{", "a{1", "a{x}", "a{}", "a{,}", "a{2,1}", "a{1,2,3}", "a{40000}", r"a\{", r"a\{2,1\}"),
    *(r"\{1\}", "[", "[a", "[]", "[^]", "[c-a]", "[a-]", "[--a]", "[a-b-c]", "[:alpha:]", r"[\w]"),
    *("[[:nope:]]", "[[.a.]]", "[[=a=]]", "[[.ab.]]", "[[:alpha:]-z]", r"\1", r"\(a\)\2", r"\`a"),
    *(r"\(.\)\1", r"(a|b)c*\1", r"\(a*\)b\1$", r"(a)|b\1", r"a\'", r"\a", "\0", "a\nb", "a\n"),
    *(
        "a" * 200,
        "a{1,1200}b",
        "(a{30}){40}|(a{5}b?){2,300}",
        ".$",
        "(ab|c){9}",
        ".{30}",
        "[a-c]{3} [a-c]{3}",
        "1[0-9]*1",
        "^.*$",
        "^[^a]*$",
    ),
]


@pytest.fixture(scope="module")
def drive():
    with omniflash.open(clock="simulated") as opened:
        yield opened


@pytest.fixture(scope="module")
def text(tmp_path_factory):
    rng = random.Random(0)
    pieces = [
        *(b"a", b"b", b"c", b"abc", b" ") * 4,
        *(bytes([it]) for it in b"AB_1.*+{}()^$\0\xe9"),
    ]
    lines = [b"".join(rng.choices(pieces, k=rng.randrange(16))) for _ in range(600)]
    path = tmp_path_factory.mktemp("grep") / "text"
    path.write_bytes(b"\n".join([*lines, b"a" * 250, b"cab"]))
    return path


def expression(rng, extended, depth=0):
    def operator(spelling):
        if extended or spelling == "*":
            return spelling
        return "\\" + spelling.replace("}", r"\}")

    def item():
        if rng.random() < 0.12:
            return rng.choice(ASSERTIONS)
        atom = rng.choice(ATOMS)
        if depth < 2 and rng.random() < 0.2:
            atom = operator("(") + expression(rng, extended, depth + 1) + operator(")")
        return atom + (operator(rng.choice(REPEATS)) if rng.random() < 0.25 else "")

    branches = rng.choices([1, 2, 3], [6, 2, 1])[0]
    return operator("|").join(
        "".join(item() for _ in range(rng.randint(1, 4))) for _ in range(branches)
    )


def check(drive, flags, patterns, path):
    expected = gnu_grep(flags, patterns, path)
    on_card = 0
    for place in ("host", "device"):
        try:
            ours, report = our_grep(drive, flags, patterns, path, place=place)
            on_card += report.device_bytes
        except omniflash.InputError:
            ours = (2, b"")
        assert ours == expected, (flags, patterns, place)
    return on_card != 0


def test_seeded_expressions(drive, text):
    on_card = 0
    for seed in range(FIRST_SEED, FIRST_SEED + CASES):
        rng = random.Random(seed)
        flags = "".join(flag for flag in "EEiinnvc" if rng.random() < 0.25)
        count = rng.choice([1, 1, 1, 2])
        patterns = [expression(rng, "E" in flags).encode("latin-1") for _ in range(count)]
        on_card += check(drive, flags, patterns, text)
    assert on_card > CASES // 4


def test_seeded_fixed_strings(drive, text):
    content = text.read_bytes().replace(b"\n", b"")
    for seed in range(FIRST_SEED, FIRST_SEED + CASES // 4):
        rng = random.Random(seed)
        starts = rng.sample(range(len(content)), rng.choice([1, 2, 5, 16, 17, 40, 300]))
        longest = rng.choice([4, 8, 30])
        strings = [content[start : start + rng.randint(3, longest)] for start in starts]
        flags = "F" + "".join(flag for flag in "invc" if rng.random() < 0.4)
        if not check(drive, flags, strings, text):
            assert len(strings) > 16 or longest > 8


@pytest.mark.parametrize("flags", ["Fn", "Fin", "Fvc"])
def test_long_lists_of_strings(drive, tmp_path, flags):
    rng = random.Random(0)

    def word(shortest, longest):
        return bytes(rng.choices(b"abcA", k=rng.randint(shortest, longest)))

    (path := tmp_path / "text").write_bytes(b"\n".join(word(0, 40) for _ in range(2000)))
    # With every byte among the strings, most states have no row in the automaton's table.
    strings = [bytes(range(11, 256)), *(word(11 if "i" in flags else 8, 20) for _ in range(4000))]
    assert 50 < len(gnu_grep("F" + flags[1:-1], strings, path)[1].splitlines()) < 1950
    check(drive, flags, strings, path)


@pytest.mark.parametrize("syntax", ["", "E"])
def test_odd_and_wrong_patterns(drive, text, syntax):
    for pattern in ODDITIES:
        check(drive, syntax + "n", [pattern.encode()], text)
    for pattern in (b"[Z-a]", b"[A-z]", b"[_-a]", b"[^B-b]", b"[[:upper:]]"):
        check(drive, syntax + "in", [pattern], text)


@pytest.mark.parametrize(
    ("pattern", "cause"),
    [
        ("a[bc", r"the pattern 'a\[bc' is wrong: a \[ is not closed"),
        ("(" * 100_000, "nest more than 64 deep"),
        ("a" + "*" * 100_000, "nest more than 64 deep"),
        ("a" * (1 << 20), "at most 1 MiB"),
        (5, "a pattern is a str or bytes, not int"),
    ],
    ids=["bracket", "groups", "repeats", "size", "type"],
)
def test_a_refusal_names_its_cause(drive, text, pattern, cause):
    with pytest.raises(omniflash.InputError, match=cause):
        drive.grep(pattern, text, extended_regexp=True)


@pytest.mark.filterwarnings("ignore:the device's kernel refused")
def test_the_corpus(drive, data):
    searches = [("n", "the.*of"), ("Fic", "alice"), ("Evc", "e|0"), ("E", r"\<[A-Z]{4}[0-9S]")]
    for path in sorted((data / "corpus").iterdir()):
        for flags, pattern in searches:
            check(drive, flags, [pattern.encode()], path)
