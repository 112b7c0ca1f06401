"""inspect_csv's code, run by real pandas, gives the clean table however the file was saved."""

import pandas as pd
import pytest

from pgguard.code import Assistant, Limits, Policy, UnreadableCsv
from spreadsheets import inspect, read

CLEAN = """\
city,zip,country,day,units,price
Köln,01067,DE,2024-02-01,1200,1234.5
Windhoek,10005,NA,2024-03-25,3,-0.25
Orléans,45000,FR,2024-12-05,40,
"""
GERMAN = """\
city;zip;country;day;units;price
Köln;01067;DE;01.02.2024;1.200;1.234,50
Windhoek;10005;NA;25.03.2024;3;-0,25
Orléans;45000;FR;05.12.2024;40;
"""
EXPECTED = pd.DataFrame(
    {
        "city": ["Köln", "Windhoek", "Orléans"],
        "zip": ["01067", "10005", "45000"],
        "country": ["DE", "NA", "FR"],
        "day": pd.to_datetime(["2024-02-01", "2024-03-25", "2024-12-05"]),
        "units": [1200, 3, 40],
        "price": [1234.5, -0.25, None],
    }
)
HEADER = CLEAN.splitlines(keepends=True)[0]


def prices(first, second):
    return CLEAN.replace("1234.5", first).replace("-0.25", second)


def days(first, second, third):
    return CLEAN.replace("2024-02-01", first).replace("2024-03-25", second).replace("2024-12-05", third)


SAME_TABLE = {
    "clean": CLEAN,
    "german": GERMAN,
    "tabs": CLEAN.replace(",", "\t"),
    "pipes": CLEAN.replace(",", "|"),
    "bom": CLEAN.encode("utf-8-sig"),
    "utf-16": CLEAN.replace(",", "\t").replace("\n", "\r\n").encode("utf-16"),
    "utf-16 without a bom": CLEAN.encode("utf-16-be"),
    "windows-1252": GERMAN.replace("\n", "\r\n").encode("cp1252"),
    "cr": ("Sales\n\n" + CLEAN).replace("\n", "\r"),
    "crlf and a title": ("\nSales\n\n" + CLEAN).replace("\n", "\r\n"),
    "sep line": ("sep=;\n" + GERMAN).encode("utf-8-sig"),
    "no last line end": CLEAN.rstrip(),
    "blank lines": CLEAN.replace("\n", "\n\n"),
    "empty rows": GERMAN.replace("\n", "\n;;;\n \n;;;;;\n"),
    "many empty rows": "Sales\n" + GERMAN.replace("\n", "\n\n" + ";;;;;\n" * 15) + "Source: shop\n",
    "many short empty rows": GERMAN.replace("\n", ";\n" + ";;\n" * 15),
    "titles": "Sales, by city;;;;;\nExported:;01.01.2025;;;;\n;;;;;\n" + GERMAN,
    "titles with commas": "Sales, by city\nPrinted,2025-01-01\n" + CLEAN,
    "title of two lines": '"Sales\nby city"\n' + CLEAN,
    "title of two lines in the second cell": ',"Sales\nby city"\n' + CLEAN.replace("\n", "\n,,\n"),
    "units": CLEAN.replace("price\n", "price\n,,,,pcs,[EUR]\n"),
    "units and many empty rows": CLEAN.replace("price\n", "price\n-,,,,-,$\n" + ",,\n" * 30) + "End of report\n",
    "units and a repeated header": CLEAN.replace("price\n", "price\n,,,,pcs,$\n" + HEADER),
    "markdown fence": f"```csv\n{CLEAN}```\n",
    "spreadsheet error": CLEAN.replace("40,\n", "40,#DIV/0!\n"),
    "spreadsheet error in Portuguese": CLEAN.replace("40,\n", "40,#N/D\n"),
    "total": CLEAN + "Total,,,,1243,1234.25\n",
    "total without a label": CLEAN + ",,,,1243,1234.25\n",
    "total and notes": GERMAN + "Summe;;;;1.243;1.234,25\n\nAlle Preise netto\nQuelle: Kasse;;;;;\n",
    "repeated header": CLEAN.replace("Orl", HEADER + "Orl"),
    "joined files with a bom each": "\ufeff" + CLEAN.replace("Orl", f"\ufeff{HEADER}Orl"),
    "many repeated headers": CLEAN.replace("Orl", HEADER * 30 + "Orl"),
    "trailing separators": GERMAN.replace("\n", ";\n"),
    "trailing separators in rows": HEADER + CLEAN.removeprefix(HEADER).replace("\n", ",\n"),
    "trailing separator in the header": CLEAN.replace("price", "price,"),
    "empty first column": "".join("," + line for line in CLEAN.splitlines(keepends=True)),
    "empty first column and many empty rows": "".join(f",{line}\n\n" + ",,\n" * 9 for line in CLEAN.splitlines()),
    "padded": GERMAN.replace(";", " ; ").replace("\n", "\xa0\n"),
    "space before quotes": CLEAN.replace(",", ", ").replace("DE", '"DE"'),
    "missing value": CLEAN.replace("40,\n", "40,n/a\n"),
    "dollars": prices('"$1,234.50"', "($0.25)"),
    "euros": prices('"1 234,50 €"', '"−0,25 €"'),
    "francs": prices("CHF 1'234.50", "CHF 0.25-"),
    "month first": days("2/1/2024", "3/25/2024", "12/5/2024"),
    "short years": days("01/02/24", "25/03/24", "05/12/24"),
    "a time after the day": days("2024-02-01 00:00:00", "2024-03-25 00:00", "2024-12-05"),
    "mixed dates": days("1 Feb 2024", "25/03/2024 12:00 AM", "2024-12-05"),
}


@pytest.mark.parametrize("variant", SAME_TABLE)
def test_gives_the_clean_table(variant):
    pd.testing.assert_frame_equal(read(SAME_TABLE[variant]), EXPECTED)


@pytest.mark.parametrize("variant", ["clean", "german", "utf-16", "titles", "total", "empty rows", "missing value"])
def test_one_call_where_it_suffices(variant):
    first, second = inspect(SAME_TABLE[variant]).read_code.splitlines()
    assert first == "import pandas as pd"
    assert second.startswith("df = pd.read_csv('/data/t.csv', ")


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        ("a,b\nx,1.234\n", {"a": ["x"], "b": [1.234]}),
        ("a\n1\n2\n", {"a": [1, 2]}),
        ("Sales\nby day\n\na\n1\n2\n", {"a": [1, 2]}),
        ("a,b\nx,1\n```\n", {"a": ["x"], "b": [1]}),
        ('a,b\r\n"x\r\n\r\ny",1\r\n,\r\nz,2\r\n', {"a": ["x\n\ny", "z"], "b": [1, 2]}),
        ("a;b\n1,5;2.25\n", {"a": [1.5], "b": [2.25]}),
        ("a,b\n12%,TRUE \n7.5%,false\n", {"a": [12, 7.5], "b": [True, False]}),
        ("a,b\n$1,12345678901234567\n€2,1\n", {"a": ["$1", "€2"], "b": ["12345678901234567", "1"]}),
        (",a\n0,x\n1,y\n", {"column_1": [0, 1], "a": ["x", "y"]}),
        ("a,,a\nx,y,z\n", {"a": ["x"], "column_2": ["y"], "a_2": ["z"]}),
        ("land,2023,2024\nDE,1,2\n", {"land": ["DE"], "2023": [1], "2024": [2]}),
        ("firm,land,n\nBP,UK,1\nTotal,FR,1\n", {"firm": ["BP", "Total"], "land": ["UK", "FR"], "n": [1, 1]}),
        ('a,b\n"-\n5",1\n', {"a": ["-\n5"], "b": [1]}),
        ("a\n2024-01-31 22:30:00 -0300\n", {"a": [pd.Timestamp("2024-01-31T22:30-03:00")]}),
        ("a\n2024-01-31T22:30:00.1234567\n", {"a": [pd.Timestamp("2024-01-31T22:30:00.1234567")]}),
        ("a,n\nx,1\ny,2\nTotal,3\n", {"a": ["x", "y"], "n": [1, 2]}),
        ("a\n2024-01-01T12:00:00+02:00\n", {"a": [pd.Timestamp("2024-01-01T10:00Z")]}),
    ],
)
def test_values(content, expected):
    assert read(content).to_dict("list") == expected


@pytest.mark.parametrize(
    ("content", "message", "options", "value"),
    [
        ("a;b\nx;1.234\n", "line 2: '1.234' in column 'b'.*--decimal", {"decimal": ","}, 1234),
        ("a\tb\nx\t1.234\n", "line 2: '1.234'.*--decimal", {"decimal": "."}, 1.234),
        ('a,b\nx,"1,234"\n', "line 2: '1,234'.*--decimal", {"decimal": "."}, 1234),
        ("a;b\nx;1.5\ny;2,5\n", "line 3: '2,5' and '1.5' on line 2", {"decimal": "."}, "1.5"),
        ("a,b\nx,01/02/2024\n", "line 2: '01/02/2024'.*--date-order", {"day_first": True}, pd.Timestamp(2024, 2, 1)),
        ("a,b\nx,01/02/2024\n", "line 2: '01/02/2024'.*--date-order", {"day_first": False}, pd.Timestamp(2024, 1, 2)),
        ("a,c;b\nx,y;z\n", "line 1: 'a,c;b'.*--separator", {"separator": ";"}, "z"),
        ('a,b\n"1,2",1.234\n', "line 2: '1.234'.*--decimal", {"decimal": "."}, 1.234),
        ("b\nDoe, Jane\nRoe, Al\n", "line 1: 'b'.*--separator ';' for one", {"separator": ";"}, "Doe, Jane"),
        ("b\n1,5\n2,5\n", "line 2: '1,5'.*--separator", {"separator": ";"}, 1.5),
    ],
)
def test_an_option_settles_what_is_ambiguous(content, message, options, value):
    with pytest.raises(UnreadableCsv, match=message):
        read(content)
    assert read(content, **options)["b"][0] == value


@pytest.mark.parametrize("word", ["A3", "#5", "printed"])
def test_a_last_row_with_missing_values_is_data(word):
    assert read(f"a,b\n1,x\n2,y\n{word},\n")["a"].tolist() == ["1", "2", word]


def test_the_last_row_can_decide():
    assert read("a;b\n" + "01/02/2024;1.234\n" * 2000 + "13/02/2024;0,5\n").iloc[0].tolist() == [
        pd.Timestamp(2024, 2, 1),
        1234,
    ]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "is empty"),
        ("\n;;\n", "is empty"),
        ("a,b\n", "no rows below line 1"),
        (b"\xd0\xcf\x11\xe0", "an xls workbook"),
        ('{"a":1,"b":2}\n{"a":2,"b":3}\n', "JSON"),
        ("first name\n\nAnn\nBob\n", "line 1: 'first name' may be a title"),
        (bytes(range(128)), "binary data"),
        ("a,b\n1,2\n3,4,5\n6,7\n", "line 3: '3,4,5' has 3 cells, but line 1 has 2"),
        ("a,b,c\n1,2,3\n4,5,6\n7\n", "line 4: '7' has 1 cells"),
        ('a,b\n1,"x\n2,y\n', "line 2: .*not closed"),
        ('a,b\n1,"x\n2,"y"\n', "line 2: .*not closed"),
        ("x,1.5\ny,2.5\n", "line 1: 'x,1.5' looks like data"),
        ("a,n\nx,1\ny,2\nTotal,9\n", "line 4: 'Total,9' may be data or a total"),
        ("a\nä\n".encode() + b"\xe4\n", "line 3: .*--encoding"),
    ],
)
def test_refuses_what_is_no_table(content, message):
    with pytest.raises(UnreadableCsv, match=message):
        inspect(content)


@pytest.mark.parametrize("option", ["separator", "decimal", "encoding"])
def test_refuses_a_wrong_option(option):
    with pytest.raises(UnreadableCsv, match=f"--{option} .*'nonsense'"):
        inspect(CLEAN, **{option: "nonsense"})


def test_another_code_page_needs_its_option():
    content = "a,b\nМосква,1\n".encode("cp1251")
    assert "read as Windows-1252; --encoding changes that" in inspect(content).notes[0]
    assert read(content, encoding="cp1251")["a"][0] == "Москва"


def test_a_digit_is_no_separator():
    with pytest.raises(UnreadableCsv, match="--separator takes"):
        inspect("a1b\nx15\n", separator="1")


@pytest.mark.parametrize(
    ("limits", "megabytes", "key"),
    [(Limits(), 256, "input"), (Limits(input=2**20), 1, "input"), (Limits(memory=2**29), 64, "memory")],
)
def test_a_file_past_the_limit_is_not_read(tmp_path, limits, megabytes, key):
    with (tmp_path / "big.csv").open("wb") as big:
        big.truncate(megabytes * 2**20 + 1)
    with pytest.raises(UnreadableCsv, match=f"^big.csv: .*limit is {megabytes} MB; raise limits.{key}"):
        Assistant([tmp_path / "big.csv"], policy=Policy(limits=limits))


def test_notes_say_what_was_skipped_or_assumed():
    assert inspect(CLEAN.replace("01067", "1067")).notes == []
    assert inspect("Sales\na;b;c\n1.200;0,5;1\n3;-;ask\nTotal;;\n").notes == [
        "skipped what is above the table, line 1: 'Sales'",
        "skipped totals and balances, line 5: 'Total'",
        "column 'a': read '1.200' like '0,5' on line 3",
        "column 'b': read '-' as missing",
        "column 'c': it stays text, as 'ask' on line 4 is neither a number nor a date",
    ]


def test_description():
    layout = inspect(GERMAN)
    for part in (layout.read_code, "3 rows", "- 'zip': text", "- 'day': datetime", "- 'price': number", "'Köln'"):
        assert part in layout.description


def test_names_and_cells_stay_short_text():
    name = "x'}); raise SystemExit #\\"
    content = f'{name},{"n" * 5000}\n$1,"one\n```\n{"y" * 5000}"\n'
    assert read(content).to_dict("list") == {name: [1], "n" * 52 + "..." + "n" * 25: ["one\n```\n" + "y" * 5000]}
    description = inspect(content).description
    assert len(description) < 2000
    assert description.splitlines().count("```") == 1
