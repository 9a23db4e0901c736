import csv
import gzip
import io
from datetime import datetime, timedelta

import openpyxl
import pytest

from graph_store.errors import InputError
from graph_store.facts import Source
from graph_store.opening import open_graph
from tests.graph_store.graphs import fact_about, opened, triples

HEADER = ("subject", "predicate", "object")
ROWS = [
    ("007", "code name of", "Bond, James"),
    ("Amélie", "tags", 'a;b|c "d"'),
    ("NA", "code of", "Namibia"),
    ("null", "means", "nothing"),
]


def written(rows, separator=",", **style):
    text = io.StringIO()
    csv.writer(text, delimiter=separator, **{"lineterminator": "\n", **style}).writerows(rows)
    return text.getvalue()


CLEAN = written([HEADER, *ROWS])
SAVED_AS = {
    **{f"separator {s!r}": written([HEADER, *ROWS], s) for s in ",;\t|"},
    **{f"no header, {s!r}": written(ROWS, s) for s in ",;\t|"},
    **{e: CLEAN.encode(e) for e in ("utf-8-sig", "utf-16", "utf-16-be", "utf-32", "cp1252")},
    "accents apart": CLEAN.replace("é", "e\u0301"),
    "no-break spaces": CLEAN.replace(" ", "\xa0"),
    "CRLF": CLEAN.replace("\n", "\r\n"),
    "CR": CLEAN.replace("\n", "\r"),
    "no last newline": CLEAN.rstrip(),
    "all quoted": written([HEADER, *ROWS], quoting=csv.QUOTE_ALL),
    "title": "Films, codes; and more\n\n" + CLEAN,
    "padded title": "Films,,\n,,\n" + CLEAN,
    "title without header": "Films\n" + written(ROWS),
    "sep line": "sep=;\r\n" + written(ROWS, ";"),
    "empty rows": CLEAN.replace("\n", "\n\n,,\n"),
    "empty columns": written([("", *row, "") for row in ROWS]),
    "padded": written([[f" {cell} " for cell in row] for row in [HEADER, *ROWS]]),
    "other order": written([("Tail", "HEAD", "Relation"), *((o, s, p) for s, p, o in ROWS)]),
    "source and target": written([("Source", "Relation", "Target"), *ROWS]),
    "index column": written([("", *HEADER), *((n, *row) for n, row in enumerate(ROWS))]),
    "notes beside": written([(*HEADER, ""), *((*row, "a note") for row in ROWS)]),
    "markdown": written([("", *row, "") for row in [HEADER, ["---"] * 3, *ROWS]], "|"),
    "header twice": CLEAN + CLEAN,
    "gzip": gzip.compress(CLEAN.encode()),
}


@pytest.mark.parametrize("content", SAVED_AS.values(), ids=SAVED_AS)
def test_a_table_gives_the_same_facts_however_it_was_saved(tmp_path, content):
    assert triples(opened(tmp_path / "kb.csv", content)) == ROWS


def test_quotes_that_enclose_no_cell_are_part_of_a_name(tmp_path):
    rows = [('"Weird Al" Yankovic', "is", "funny"), ('"open', "is", "b"), ("c", "size", '12"')]
    store = opened(tmp_path / "kb.tsv", "".join("\t".join(row) + "\n" for row in rows))
    assert triples(store) == rows
    assert "line 2: a quote is not closed" in store.notices[0]


def test_skipped_rows_are_counted_with_their_lines(tmp_path):
    text = 'Title\nsubject,predicate,object\na,b,"two\nlines"\nx,,z\nx,y\nBond, James,is,007\n'
    store = opened(tmp_path / "kb.csv", text + "d,e,f\n")
    assert store.notices == (
        "Skipped 1 row of kb.csv above the header: line 1.",
        "Skipped 2 rows of kb.csv without a subject, a predicate and an object: lines 5, 6.",
        "Skipped 1 row of kb.csv with too many cells (quote any separator in a name): line 7.",
    )
    assert fact_about(store, "d", "f").sources == (Source("kb.csv", "line 8"),)


def test_source_columns_replace_the_line(tmp_path):
    text = "head,relation,tail,source,text\na,p,b,one.md,A is B.\na,p,b,,\n"
    (fact,) = opened(tmp_path / "kb.csv", text).facts()
    assert fact.sources == (Source("one.md", None, "A is B."), Source("kb.csv", "line 3"))


@pytest.mark.parametrize(
    ("content", "named", "options", "expected"),
    [
        ("a,b;c,d;e\n", "comma or by semicolon.*separator=", {"separator": ";"}, "a,b c,d e"),
        ("1,a,b,c\n", "4 columns.*columns=", {"columns": "2,3,4"}, "a b c"),
        ("a b c\n", "no row of three.*separator=", {"separator": " "}, "a b c"),
        ("source,verb,target\na,b,c", "no predicate", {"columns": "source,verb,target"}, "a b c"),
        ("head,link,tail\na,b,c", "header or a fact", {"columns": "head,link,tail"}, "a b c"),
        (
            "Zoë,b,Noël".encode() + b"\xff",
            "line 1.*encoding=",
            {"encoding": "latin-1"},
            "ZoÃ« b NoÃ«lÿ",
        ),
    ],
)
def test_what_is_ambiguous_names_the_option_that_settles_it(
    tmp_path, content, named, options, expected
):
    with pytest.raises(InputError, match=named):
        opened(tmp_path / "kb.txt", content)
    assert [" ".join(t) for t in triples(open_graph(tmp_path / "kb.txt", **options))] == [expected]


def test_an_edge_list_has_no_predicates(tmp_path):
    store = opened(tmp_path / "edges.csv", "Source,Target,Type,Weight\na,b,Directed,1\n")
    assert triples(store) == [("a", "related to", "b")]
    assert "no predicate column" in store.notices[0]


def test_damaged_utf8_is_not_taken_for_windows_1252(tmp_path):
    with pytest.raises(InputError, match="line 2"):
        opened(tmp_path / "kb.csv", "Amélie,in,Zürich\n".encode() + b"a,b,\xe9\n")


@pytest.mark.parametrize(
    ("encoding", "row"),
    [
        ("cp1250", ("Łódź", "located in", "Poland")),
        ("cp1251", ("Юрий", "жил в", "Москве")),
        ("cp1252", ("São Paulo", "fare", "£5")),
        ("cp1252", ("Tromsø", "serves", "crème brûlée")),
        ("gbk", ("青河公司", "创始人", "李岚")),
    ],
)
def test_code_pages_are_read_with_a_word_to_check(tmp_path, encoding, row):
    store = opened(tmp_path / "kb.csv", written([HEADER, row]).encode(encoding))
    assert triples(store) == [row]
    assert f'If "{row[0].split()[0]}" is misspelt' in store.notices[0]


def test_blanks_around_quoted_cells_and_long_separators(tmp_path):
    assert triples(opened(tmp_path / "a.csv", '"a, b" , "is" , "c ""d"" " ')) == [
        ("a, b", "is", 'c "d"')
    ]
    assert triples(opened(tmp_path / "b.txt", '"a::b"::is::c', separator="::")) == [
        ("a::b", "is", "c")
    ]


def test_doubtful_layouts_are_pointed_out(tmp_path):
    rows = [(f"s{n}", "knows", f"o{n}") for n in range(30)]
    assert opened(tmp_path / "a.csv", written(rows)).notices == ()
    (notice,) = opened(tmp_path / "c.csv", written([(s, o, p) for s, p, o in rows])).notices
    assert "columns=1,3,2" in notice


def test_a_workbook_gives_what_its_cells_show(tmp_path):
    book = openpyxl.Workbook()
    book.active.append(["Read me"])
    sheet = book.create_sheet("Facts")
    for row in [["Title"], [], HEADER, [7, "since", 1953.0], ["NA", "on", datetime(1990, 3, 21)]]:
        sheet.append(row)
    sheet["A4"].number_format = "000"
    book.save(path := tmp_path / "kb.xlsx")
    store = open_graph(path)
    assert triples(store) == [("007", "since", "1953"), ("NA", "on", "1990-03-21")]
    assert fact_about(store, "007", "1953").sources == (Source("kb.xlsx", "line 4"),)

    book.copy_worksheet(sheet).append(["a", "b", "c"])
    book.save(path)
    with pytest.raises(InputError, match=r"Facts, Facts Copy.*sheet="):
        open_graph(path)
    assert open_graph(path, sheet="Facts Copy").stats().facts == 3


def workbook(path, cells):
    book = openpyxl.Workbook()
    book.active.append(HEADER)
    for number, (value, form) in enumerate(cells):
        book.active.append([f"row {number}", "shows", value])
        book.active.cell(number + 2, 3).number_format = form
    book.save(path)
    return book


def test_number_formats(tmp_path):
    shown = {
        "5%": (0.05, "0%"),
        "$1,234.50": (1234.5, '"$"#,##0.00'),
        "Apr 1989": (datetime(1989, 4, 1), "mmm yyyy"),
        "1989-04-01": (datetime(1989, 4, 1), "mm-dd-yy"),
        "26:05": (timedelta(hours=26, minutes=5), "[h]:mm"),
        "5.0 mg": (5, '0.0 "mg"'),
        "0.3": (0.1 + 0.2, "General"),
        "4006381333931": (4006381333931, "General"),
        "#7": (7, '"#"0'),
    }
    workbook(tmp_path / "kb.xlsx", shown.values())
    assert [value for *_, value in triples(open_graph(tmp_path / "kb.xlsx"))] == list(shown)


@pytest.mark.timeout(10)
def test_sparse_workbooks_are_read_or_refused_at_once(tmp_path):
    book = workbook(path := tmp_path / "kb.xlsx", [("near", "General")])
    for column, text in enumerate(("a", "is", "far"), 1):
        book.active.cell(1_048_576, column, text)
    book.save(path)
    assert fact_about(open_graph(path), "a", "far").sources == (Source("kb.xlsx", "line 1048576"),)
    for row in range(3, 1000):
        book.active.cell(row, 16_384, "stray")
    book.save(path)
    with pytest.raises(InputError, match="far outside the table"):
        open_graph(path)


@pytest.mark.parametrize(
    ("file", "facts"), [("codex-s/labelled.tsv", 36_543), ("pathquestion/kb-3hop.tsv", 2_839)]
)
def test_public_tables_agree_with_the_csv_module(data, file, facts):
    with (data / file).open(encoding="utf-8", newline="") as stream:
        expected = sorted(map(tuple, csv.reader(stream, delimiter="\t")))
    store = open_graph(data / file)
    # The csv module drops the quotes of "Weird Al" Yankovic.
    read = sorted((s.replace('"Weird Al"', "Weird Al"), p, o) for s, p, o in triples(store))
    assert (read, len(expected), store.notices) == (expected, facts, ())
