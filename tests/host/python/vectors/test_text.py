"""Text as people save it gives the same rows, or a message that names the cause."""

import gzip
import os
import resource

import numpy as np
import pytest

import omniflash
from omniflash import InputError, vectors

ROWS = [[1.5, -2.0, 1300.0], [4.0, 5.25, 6.0], [0.0, 8.0, 9.0]]
CSV = "1.5,-2,1300\n4,5.25,6\n0,8,9\n"


def each_line(template):
    return "".join(template.format(line, at=at) + "\n" for at, line in enumerate(CSV.splitlines()))


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(
    "content",
    [
        CSV,
        CSV.rstrip(),
        CSV.replace("\n", "\r\n").encode("utf-8-sig"),
        CSV.replace("\n", "\r"),
        CSV.replace(",", "\t").encode("utf-16"),
        CSV.encode("utf-16-le"),
        CSV.encode("utf-32"),
        CSV.replace(",", "   "),
        CSV.replace(",", " , ").replace("\n", ",,\n\n") + ",,,\n",
        CSV.replace(",", ";").replace(".", ",").replace("1300", "1.300,0"),
        CSV.replace("1300", '"1,300"').replace("-", "\u2212"),
        "sep=|\n" + CSV.replace(",", "|"),
        ("Größe,y,z\n" + CSV).encode("cp1252"),
        "# x y z\n" + CSV.replace(",", " "),
        ",0,1,2\n" + each_line("{at},{}"),
        "Unnamed: 0,a,b,c\n" + each_line("{at},{}"),
        '"","a","b","c"\n' + each_line('"r{at}",{}'),
        '"a" "b" "c"\n"1" 1.5 -2 1300\n"2" 4 5.25 6\n"3" 0 8 9\n',
        "embedding\n" + each_line('"[{}]"'),
        "id\tembedding\n" + each_line("{at}\t[{}]"),
        each_line('{at},"{{{}}}"'),
        "text,e\n" + each_line('"Steps\n1, 2\n3","[{}]"'),
        each_line("[{}]"),
        each_line("word{at} {}").replace(",", " "),
        "3 3\n" + each_line("{at} {} ").replace(",", " "),
    ],
)
def test_text_as_people_save_it_gives_the_same_rows(saved, content):
    assert vectors.read(saved("v.csv", content)).tolist() == ROWS


@pytest.mark.parametrize(
    ("content", "report"),
    [
        ("# made here, today\n" + CSV + "#1,2,3\n", "1 above the table, 1 of comment"),
        ("```csv\n" + CSV + "```\n", "1 above the table, 1 of comment"),
        ("Sizes; run 7\nYear,2024\n\nx,y,z\nmm,mm,kg\n" + CSV, "3 above the table"),
        ("x,y,z\n1.5,-2,1300\nx,y,z\n4,5.25,6\n0,8,9\n", "1 repeating the header"),
        ("1.5,-2,1300\n,,\n4,5.25,6\n0,8,9\n", "1 with only empty cells"),
        ("tag,x,y,z\n" + each_line("#tag{at},{}"), "no numbers: column 1"),
        (each_line("a,{}") + "Total,5.5,11.25,1315\n", "1 of totals"),
        ("name,x,y,z\n" + each_line("row {at},{}"), "no numbers: column 1"),
    ],
)
def test_what_is_left_out_is_counted(saved, content, report):
    with pytest.warns(UserWarning, match=report):
        assert vectors.read(saved("v.csv", content)).tolist() == ROWS


def test_a_first_line_that_could_be_a_header_is_never_taken_silently(saved):
    with pytest.warns(UserWarning, match=r"line 1 .* skipped"):
        assert vectors.read(saved("v.csv", "0,1,2\n1.0,2.0,3.5\n")).tolist() == [[1, 2, 3.5]]
    years = "city,2019,2020\n" + "Paris,4.5,5.5\n" * 3
    for content in "0,1\n0.5,1.5\n", "name,2019,2020\nParis,4,5\n", years, "0,1,2\n3,4,5\n":
        with pytest.raises(InputError, match=r"line 1 could be .* --header yes"):
            vectors.read(path := saved("v.csv", content))
    assert vectors.read(path, header=True).tolist() == [[3, 4, 5]]
    assert vectors.read(path, header=False).tolist() == [[0, 1, 2], [3, 4, 5]]


def test_the_whole_file_settles_the_decimal_mark(saved):
    start = "7;1\n" * 300 + "1,500;1\n"
    assert vectors.read(saved("v.csv", start + "7;1\n" * 300 + "0,5;1\n"))[300, 0] == 1.5
    assert vectors.read(saved("v.csv", start + "0.5;1\n"))[300, 0] == 1500
    assert vectors.read(saved("v.csv", "1.500;1\n" * 300 + "0,5;1\n"))[0, 0] == 1500
    with pytest.raises(InputError, match=r"line 301: the comma in '1,500' .* --decimal"):
        vectors.read(saved("v.csv", start))
    assert vectors.read(saved("v.csv", start), decimal=",")[300, 0] == 1.5
    assert vectors.read(saved("v.csv", "1.500,2.250\n")).tolist() == [[1.5, 2.25]]


def test_a_few_words_with_another_delimiter_in_them_do_not_mislead(saved):
    path = saved("v.csv", "1.5,2,cat\n" * 11 + "1.5,2,a lion; or a tiger|cat\n")
    assert vectors.read(path, [0, 1]).shape == (12, 2)


def test_any_delimiter_can_be_named(saved):
    with pytest.raises(InputError, match="--delimiter"):
        vectors.read(path := saved("v.csv", CSV.replace(",", ":")))
    assert vectors.read(path, delimiter=":").tolist() == ROWS


@pytest.mark.parametrize(
    ("heading", "first", "step"),
    [("", 0, 1), ("", 1001, 1), ("", 4, 3), ("item_id", 9, -2), ("userId", 9, -2), ("label", 1, 0)],
)
def test_a_column_that_may_be_no_feature_is_asked_about(saved, heading, first, step):
    rows = np.random.default_rng(0).normal(size=(30, 2)).round(3)
    lines = [f"{first + at * step},{x},{y}\n" for at, (x, y) in enumerate(rows)]
    path = saved("v.csv", f"{heading},x,y\n" * bool(heading) + "".join(lines))
    with pytest.raises(
        InputError, match=r"column 1 .* --columns 2-3, or keep it with --columns 1-3"
    ):
        omniflash.knn(path, [0, *rows[17]])
    assert omniflash.knn(path, rows[17], 1, columns=[1, 2]).ids.tolist() == [[17]]
    kept = [first + 5 * step, *rows[5]]
    assert omniflash.knn(path, kept, 1, columns=[0, 1, 2]).ids.tolist() == [[5]]


def test_shuffled_row_numbers_are_asked_about_and_a_feature_that_repeats_is_not(saved):
    def base(numbers):
        return saved("b.csv", "".join(f"{it},{at}.5,0.25\n" for at, it in enumerate(numbers)))

    shuffled = [at * 7 % 30 for at in range(30)]
    with pytest.raises(InputError, match=r"column 1 numbers the rows.* --columns 2-3"):
        omniflash.knn(base(shuffled), [7, 1.5, 0.25], 1)
    assert omniflash.knn(base(it // 2 for it in shuffled), [3, 1.5, 0.25], 1).ids.tolist() == [[1]]


def test_headers_put_the_queries_columns_in_the_bases_order(saved):
    base, queries = saved("b.csv", "x,y,z\n" + CSV), saved("q.csv", "Z,X,Y\n6,4,5.25\n")
    assert omniflash.knn(base, queries, 1).distances.tolist() == [[0]]


WORDS = ["the", "#", '"', "and", '"so', ". . .", "42", "#hash", "Müller", "of", "to"]


@pytest.mark.parametrize("first_line", ["", f"{len(WORDS)} 2\n"])
@pytest.mark.parametrize("columns", [None, [1, 2]])
def test_every_word_keeps_its_row_and_is_its_label(saved, first_line, columns):
    path = saved("v.txt", first_line + "".join(f"{w} {at}.5 1\n" for at, w in enumerate(WORDS)))
    found = omniflash.knn(path, [0, 1], k=128, columns=columns)
    assert (found.ids.tolist(), found.labels) == ([list(range(len(WORDS)))], [WORDS])
    assert vectors.read_labels(path, len(WORDS), 0) == WORDS


def test_words_in_another_encoding_stay_apart(saved):
    path = saved("v.txt", "Müller 1 1\nMöller 2 2\n".encode("cp1252"))
    with pytest.warns(match="2 words are not UTF-8"):
        assert omniflash.knn(path, [0, 0]).labels == [[r"M\xfcller", r"M\xf6ller"]]
    assert omniflash.knn(path, [0, 0], encoding="cp1252").labels == [["Müller", "Möller"]]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "is empty"),
        ("\n \n", "holds no vectors"),
        ("x,y\n", "no line of numbers"),
        ("x,y\n1,2\n\n3\n4,5\n", "line 4: row 1 .* has 1 values, but line 2 has 2"),
        ("1,2\n3,4,5\n6,7,8\n", "line 2: row 1 .* has 3 values, but line 1 has 2"),
        ("nan,2\n3,4\n", "line 1: row 0 .* column 1, holds NaN"),
        ("1,2\n#N/A,4\n", "line 2: row 1 .* holds '#N/A'"),
        ("x,y\n#DIV/0!,2\n3,4\n", "line 2: row 0 .* holds '#DIV/0!'"),
        ("1,2,3\n4,,6\n", "line 2: row 1 .* column 2, is empty"),
        ("1,2o,3\n4,5,6\n", "line 1: row 0 .* column 2, holds '2o'"),
        ("1,2024_01\n4,2024_02\n", "column 2, holds '2024_01'"),
        ("1,2,$3\n4,5,$6\n", r"column 3, holds '\$3'.* --query-columns"),
        ("1,2,True\n4,5,False\n", "column 3, holds 'True'"),
        ("1,234;5\n2,500;6\n", "line 1: the comma in '1,234'"),
        ("1.234;5\n2.500;6\n", "line 1: the point in '1.234'"),
        ("0,5;1\n0.5;1\n", "line 2: .* decimal mark is ','"),
        ('w,x,y\na,1,2\n",3,4\nb,5,6\n",7,8\nc,9,9\n', "line 3: a quote takes in the rows"),
        ('a\t[1]\n"\t[2]\nb\t[3]\n"\t[4]\n', "line 2: a quote takes in the rows"),
        ('1,2,a\n3,4,"b\n5,6,c\n', "line 2: a quote takes in the rows"),
        ('t,e\na,"[1, 2]"\nb,"[1, 2, 3]"\n', "line 3: row 1 .* has 3 values"),
        ('t,e\na,\nb,"[1, 2]"\n', "line 2: row 0 .* not a list"),
        ('e\n"[1. 2. ... 8. 9.]"\n', "was shortened as it was printed"),
        ('a,b\n"[1, 2]","[3, 4]"\n', "columns 1-2 all hold lists"),
        ("a 1 2\nb 1\nc 1 2\nd 1 2\n", "line 2: row 1 .* a word and 2 values"),
        ("a 1 2\nb 1 2 3\nc 1 2\nd 1 2\n", "line 2: row 1 .* a word and 2 values"),
        ("3 2\na 1 2\nb 1 2\n", "says 3 rows, but it has 2"),
    ],
)
@pytest.mark.filterwarnings("ignore")
def test_a_faulty_file_is_named_with_its_row(saved, content, message):
    with pytest.raises(InputError, match=f"v.csv: .*{message}"):
        vectors.read(saved("v.csv", content))


def cap_memory():
    resource.setrlimit(resource.RLIMIT_DATA, (1 << 30, 1 << 30))


@pytest.mark.parametrize(
    ("name", "piece", "message"),
    [
        ("line.csv.gz", b"0.25,", "over 1,048,576 characters"),
        ("quotes.csv.gz", b'"\n",', "a row runs past"),
        ("blank.csv.gz", b"\n", "lines with no data"),
        ("rows.fbin.gz", b"\0", "over 250 times its size"),
    ],
)
def test_gigabytes_past_a_limit_are_refused_under_a_cap_on_memory(cli, saved, name, piece, message):
    base = saved(name, gzip.compress(piece * ((1 << 20) // len(piece))) * 4096)
    options = {"preexec_fn": cap_memory, "env": os.environ | {"OPENBLAS_NUM_THREADS": "1"}}
    assert message in cli("knn", base, saved("q.csv", "1,2\n"), status=2, **options).stderr
