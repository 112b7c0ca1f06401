"""A total from a spreadsheet is right, or a message or a note says why it may not be."""

import json
import random
import re
from pathlib import Path

import pandas as pd
import pytest

from pgguard.code import Assistant, UnreadableCsv, csv_records
from spreadsheets import inspect, read

# These are model-written and model-labelled.
CASES = [json.loads(line) for line in Path(__file__).with_name("spreadsheets.jsonl").read_text().splitlines()]
SETTLED_BY = {"a brand named Total": {"doubtful_rows": "keep"}, "a sparse last row": {"doubtful_rows": "keep"}}


def lines(text):
    return text.replace(" | ", "\n") + "\n"


def places(amounts):
    return "".join(["place,n\n", *(f"place,{n}\n" for n in amounts)])


def groups_of(sizes, least=100):
    pick = random.Random(1).randint
    return [[pick(least, 999_999) for _ in range(size)] for size in sizes]


def ledger(groups):
    return [n for group in groups for n in [*group, sum(group)]]


@pytest.mark.parametrize("case", CASES, ids=lambda case: case["name"])
def test_the_model_gets_the_right_answer(tmp_path, case):
    path, options = tmp_path / "t.csv", SETTLED_BY.get(case["name"], {})
    path.write_text(case["text"], encoding=case.get("encoding", "utf-8"))
    if options:
        assert case["may_stop"]
        with pytest.raises(UnreadableCsv, match=r"^t\.csv: line \d.*--doubtful-rows keep"):
            Assistant([path])

    def model(messages):
        return (
            re.search(r"```python\n(.*?)```", messages[0]["content"].partition("Start")[2], re.S)[1]
            + f"result = {case['ask']}"
        )

    assert Assistant([path], **options).ask("?", model).outcome.result == pytest.approx(case["answer"])


@pytest.mark.parametrize(
    ("text", "total"),
    [
        ("shop,n | A,10 | B,20 | TOTAL DAS LOJAS,30", 30),
        ("shop,n | A,10 | B,20 | T O T A L,30", 30),
        ("shop,n | A,10 | B,20 | 合計,30", 30),
        ("shop,n | A,10.5 | B,20.25 | C,7 | All shops,37.75", 37.75),
        ("shop,n | Brasil,3775 | A,1050 | B,2025 | C,700", 3775),
        ("shop,n | Total,30 | A,10 | B,20", 30),
        ("shop,n | A,10 | B,20 | ,30", 30),
        ("shop,n | A,3333 | B,3333 | C,3333 | Total,10000", 9999),
        ("shop,n | A,10 | B,20 | Total,30 | Average,15", 30),
        ("day,n | 2024-01-15,10 | 2024-01-16,20 | Total,99", 30),
        ("id,price,n | 1,2.5,10 | 2,3.5,20 | Total,3,30", 30),
        ("zone,shop,n | N,a,10 | N,b,20 | N,Subtotal,30 | S,c,5 | S,Subtotal,5 | ,Total,35", 35),
        ("zone,shop,n | N,a,11 | N,b,20 | N,,31 | S,c,5 | S,d,8 | S,,13 | ,,44", 44),
        ("shop,n | North total,30 | a,10 | b,20 | South total,12 | c,5 | d,7", 42),
        (
            "s,n | a,1 | b,2 | Total x,3 | c,4 | d,5 | Total y,9 | Total 1,12"
            " | e,6 | f,7 | Total z,13 | Total 2,13 | Total,25",
            25,
        ),
        ("what,n | Opening balance,100 | a,-30 | b,5 | Balance,75 | c,10 | Closing balance,85", -15),
        ("what,n | Closing balance,75 | b,5 | a,-30 | Opening balance,100", -25),
        ("day,what,saldo,n | 31/12/23,SALDO ANTERIOR,100, | 15/01/24,a,70,-30 | 16/01/24,b,75,5", -25),
        (
            "what,n | Beginning balance as of 03/01/2024,1000 | a,500.25 | Ending balance as of 03/31/2024,1500.25",
            500.25,
        ),
        ("shop,n | North,300 | a,100 | b,200 | South,50 | c,50 | Grand Total,350", 350),
        ("shop,n | Brasil,18 | N,7 | N1,2 | a,2 | N2,5 | b,1 | c,4 | S,11 | S1,11 | d,5 | e,2 | f,4", 18),
        ("a,n | All,1000.5 | Europe,600.25 | DE,400 | FR,200.25 | US,100 | Asia,300.25 | CN,200.25 | JP,100", 1000.5),
        (
            "g,who,n | A,x,152.35 | A,,830.17 | A,z,10.11 | A Total,,992.63 | B,x,371.09 | B,y,12.4 | B Total,,383.49",
            1376.12,
        ),
        (
            "g,who,n | A,x,152.35 | A,Total Wine,830.17 | A Total,,982.52 | B,x,371.09 | B,y,12.4 | B Total,,383.49",
            1366.01,
        ),
        ("id,age,q,n,comment | 1,27,5,0,ok | 2,47,,2,good | 3,59,1,9,", 11),
        ("coin,n | a,0.00001234 | b,0.00000456 | c,0.00002345 | Wallet,0.00004035", 0.00004035),
        ("item,n | A,+1.50 | B,1.50 | C,17.50 | Total,20.5", 20.5),
        ("shop,n | Total,4650 | a,1200 | b,3450 | Total,4650", 4650),
        ("shop,n | Total,16 | a,6 | Subtotal,6 | b,5 | c,5 | Subtotal,10", 16),
        ("shop,n | a,6 | North,6 | b,5 | c,5 | South,10 | Total,16", 16),
        ("shop,n | A,10 | B,20 | C,45 | Total,75 | Média,25 | Max,45", 75),
        ("day,n | 2024-01-15,10 | 2024-01-16,20 | Average,15", 30),
        ("what,n | Saldo em conta,100 | a,-30 | b,5 | Saldo em conta,75", -25),
        ("day,what,n,saldo | 31/12/23,SALDO ANTERIOR,0,100 | 15/01/24,a,-30,70 | 16/01/24,b,5,75", -25),
        ("shop,n | Misc,610 | Pens,598 | Ink,290 | Subtotal,888 | Total,1498", 1498),
        ("zone,shop,n | K,a,63 | K,b,136 | K,c,165 | P,d,73 | P,e,35 | P,,108 | Total,,472", 472),
        ("item,n | Soap,200 | Floss,301 | Gel,99 | Colgate Total Care,604", 1204),
        ("zone,shop,n | L,a,173 | L,b,613 | L,c,946 | L,,1732 | P,d,327 | P,e,149 | Total,,2208", 2208),
        ("zone,shop,n | F,a,19.28 | F,b,92.47 | F,,111.75 | D,c,12.91 | D,d,795.38 | Total,,920.04", 920.04),
        (
            "zone,shop,m,n | F,a,7, | F,b,2,1928 | F,c,4,9247 | F,,13,11175 | D,d,5,1291 | D,e,9,7953 | D,,14,9244",
            20419,
        ),
        ("item,n | Wax,17 | Gel,24 | Colgate Total Care,6", 47),
        ("kind,item,n | In,a,3250 | Out,b,1500 | Out,c,650 | In,d,425 | Out,e,640 | Out,f,885", 7350),
        ("gene,n | a,1.0e-320 | b,0.5 | c,0.04 | d,0.2", 0.74),
        ("sex,n | Total,5 | Total,5 | Total,7", 17),
        ("shop,n,m | a,1,1.0e308 | b,5,1.0e308 | c,2,1.0e308", 8),
        ("day,n | Shop 1, | 2024-01-15,10 | 2024-01-16,4 | ,14 | Shop 2, | 2024-01-17,5 | 2024-01-18,6 | ,11", 25),
        ("Sum of n,Column Labels,, | Row Labels,2023,2024,n | N,30,1,31 | S,5,7,12 | Grand Total,35,8,43", 43),
        ("shop,m,n | N,30,30 | a,10,10 | b,20,20 | S,,7 | c,,7 | W,5,9 | d,5,9 | Grand Total,35,46", 46),
        ("item,n | a,19.98 | b,19.98 | c,9.99 | d,9.99 | e,29.97 | f,29.97", 119.88),
        ("rating,n | Good,10 | Average,20 | Poor,5", 35),
        ("item,n | a,9.99 | b,9.99 | c,9.99 | d,9.99 | e,9.99", 49.95),
        ("film,year,n | Ghost,1990,7 | Total Recall,1990,8 | Heat,1995,9", 24),
        ("shop,n | A,10 | B,20 | C,30", 60),
        ("shop,n | A,1 | B,1 | C,2 | D,4 | E,9", 17),
        ("shoe,size,n | Nike,40,1 | New Balance,41,1 | Puma,42,3", 5),
    ],
)
@pytest.mark.filterwarnings("error")
def test_totals_and_balances_are_left_out_and_data_is_not(text, total):
    assert read(lines(text))["n"].sum() == pytest.approx(total)


@pytest.mark.parametrize(
    ("text", "line", "kept", "skipped"),
    [
        ("shop,n | A,10 | B,20 | Total Geral,31", 4, 61, 30),
        ("shop,n | A,10 | Total,35 | B,20", 3, 65, 30),
        ("shop,n | A,10 | B,20 | C,30 | D,60", 5, 120, 60),
        ("shop,n | A,124 | B,251 | Rest,375", 4, 750, 375),
        ("what,n | Saldo anterior,100 | a,-30 | b,5", 2, 75, -25),
        ("shop,n | A,10 | B,20 | Valor total das vendas,35", 4, 65, 30),
        ("land,n | Brasil,10000 | A,3333 | B,3333 | C,3333", 2, 19999, 9999),
        ("uf,n,density,index | Brasil,3775,4.4,0.7 | A,1050,2.6,0.6 | B,2025,6.7,0.8 | C,700,4.6,0.5", 2, 7550, 3775),
        ("what,n | a,110 | b,205 | Total income,315 | Net,290", 5, 605, 315),
        ("shop,n | A,10 | B,20 | C,4 | ,7", 5, 41, 34),
        ("shop,n | z,52 | a,110 | b,205 | North Total,315 | c,51 | d,83 | South Total,134 | y,9", 9, 510, 501),
        ("item,n | Ads,120 | Print,340 | Total,460 | Social Media,300", 5, 760, 460),
        ("day,what,n | 2024-01-13,a,152.35 | 2024-01-14,b,83.17 | 2024-01-15,,235.52", 4, 471.04, 235.52),
        ("k,n | A,0.00001 | Total,0.00002 | C,0.00004 | D,0.00008", 3, 0.00015, 0.00013),
        ("item,n | Rent,1250 | Food,610 | Car,390 | Fun,250", 2, 2500, 1250),
    ],
)
def test_a_doubtful_row_needs_an_option(text, line, kept, skipped):
    with pytest.raises(UnreadableCsv, match=f"^line {line}: .*--keep-row {line} or --skip-row {line}"):
        read(lines(text))
    for options in {"doubtful_rows": "keep"}, {"keep_rows": [line]}:
        assert read(lines(text), **options)["n"].sum() == pytest.approx(kept)
    for options in {"doubtful_rows": "skip"}, {"skip_rows": [line]}:
        assert read(lines(text), **options)["n"].sum() == pytest.approx(skipped)


def test_labelled_subtotals_do_not_vouch_for_a_last_row_that_adds_up_by_chance():
    text = lines("place,sex,n | I,Total,7 | I,Male,2 | I,Female,5 | P,Total,17 | P,Male,5 | P,Female,12")
    with pytest.raises(UnreadableCsv, match=r"^line 7: "):
        read(text)
    assert read(text, keep_rows=[7])["n"].sum() == 24


def test_a_row_that_adds_up_can_be_kept():
    assert read(lines("shop,n | A,10 | B,20 | Total,30"), keep_rows=[4])["n"].sum() == 60


def test_thousands_of_subtotals_keep_the_prompt_short():
    rows = [f"a{n},{n}.25\nb{n},7\nTotal {n},{n + 7}.25" for n in range(1, 3001)]
    text = "\n".join(["shop,n", *rows, ""])
    assert read(text)["n"].sum() == sum(n + 7.25 for n in range(1, 3001))
    assert len(inspect(text).description) < 2000


def test_a_group_may_have_hundreds_of_subgroups():
    region = "".join(f"a,{n}.25\nb,7\nSubtotal,{n + 7}.25\n" for n in range(1, 251))
    total = sum(n + 7.25 for n in range(1, 251))
    assert read("shop,n\n" + f"{region}Region total,{total}\n" * 3)["n"].sum() == 3 * total


def test_a_subtotal_of_one_row_does_not_hide_the_others():
    text = lines("zone,shop,n | N,a,11 | N,b,20 | N,,31 | S,c,5 | S,,5 | E,d,8 | E,f,9 | E,,17")
    assert read(text, doubtful_rows="skip")["n"].sum() == 53


@pytest.mark.parametrize(
    "text",
    [
        "shop,n | z,52 | a,110 | b,205 | ,315 | c,51 | d,83 | ,134 | y,9",
        "shop,n | z,52 | ,315 | a,110 | b,205 | ,134 | c,51 | d,83 | y,9",
    ],
)
def test_rows_in_no_group_do_not_hide_the_subtotals(text):
    with pytest.raises(UnreadableCsv, match="may be data or a total"):
        read(lines(text))
    assert read(lines(text), doubtful_rows="skip")["n"].sum() == 510


def test_a_row_in_no_group_hides_none_of_many_subtotals():
    rows = "".join(f"a,{n}.25\nb,7\n,{n + 7}.25\n" for n in range(1, 400))
    total = read(f"shop,n\nz,52\n{rows}y,9\n", doubtful_rows="skip")["n"].sum()
    assert total == 61 + sum(n + 7.25 for n in range(1, 400))


def test_equal_terms_do_not_hide_subtotals_that_have_no_label():
    text = lines("shop,n | a,2 | b,2 | c,1 | North,5 | d,3 | e,3 | South,6")
    assert read(text, doubtful_rows="skip")["n"].sum() == 11


@pytest.mark.parametrize("sizes", [[3] * 3000, [700, 1, 40, 2500]], ids=["many groups", "long groups"])
@pytest.mark.parametrize("step", [1, -1], ids=["below", "above"])
def test_subtotals_that_only_their_sum_shows_are_found(sizes, step):
    pick = random.Random(1).randint
    groups = [[pick(100, 99_999) for _ in range(size)] for size in sizes]
    rows = [f"place {n},{n}\n" for group in groups for n in [*group, sum(group)]]
    text = "".join(["place,n\n", *rows[::step]])
    assert read(text, doubtful_rows="skip")["n"].sum() == sum(map(sum, groups))


@pytest.mark.parametrize(
    ("text", "total"),
    [
        ("shop,n | a,110 | b,205 | North,315 | c,51 | d,83 | South,134", 449),
        ("shop,n | a,110 | b,205 | North,315 | c,51 | d,83 | South,134 | Other,47 | Online,62", 558),
        ("a,n | North,315.5 | a,110.25 | b,205.25 | West,77 | e,77 | South,134 | c,51 | d,83", 526.5),
        (
            "day,n | 2024-01-13,152.35 | 2024-01-14,83.17 | 2024-01-15,235.52 | 2024-01-16,11.09 | 2024-01-20,246.61",
            246.61,
        ),
        ("c,year,n | BR,2020,123 | BR,2021,234 | US,2020,456 | US,2021,567 | World,2020,579 | World,2021,801", 1380),
        ("shop,n | a,615 | North,615 | b,52 | c,75 | South,127", 742),
        ("month,n | Jan,1204 | Feb,3401 | Mar,752 | Q1,5357 | Apr,3100", 8457),
        ("shop,n | a,3 | b,9 | c,4 | Brasil,41 | d,7 | e,8 | f,10", 41),
        ("a,n | a,-110.25 | b,31.6 | Q1,-78.65 | c,51.1 | d,-3.07 | Q2,48.03 | e,7", -23.62),
        ("uf,n | Acre,830018 | Bahia,14141626 | Brasil,23766601 | Ceará,8794957", 23766601),
        ("sex,year,n | F,2020,1204 | F,2021,1211 | M,2020,1097 | M,2021,1144 | T,2020,2301 | T,2021,2355", 4656),
        ("zone,n | Norte,12.3 | Sul,45.6 | Leste,7.8 | Brasil,65.8", 65.7),
    ],
)
def test_rows_that_only_add_up_others_need_an_option(text, total):
    """They could as well be payments of the invoices above them."""
    with pytest.raises(UnreadableCsv, match="may be data or a total"):
        read(lines(text))
    assert read(lines(text), doubtful_rows="skip")["n"].sum() == pytest.approx(total)
    assert len(read(lines(text), doubtful_rows="keep")) == text.count(" | ")


def test_small_answers_that_add_up_by_chance_are_not_left_out():
    text = lines("name,age,mark,children | a,45,1,0 | b,37,2,1 | c,66,3,1 | d,22,4,1 | e,54,1,1 | f,49,5,0")
    assert len(read(text)) == 6


@pytest.mark.parametrize(
    ("text", "line"),
    [
        ("day,what,n | 2024-03-04,Pix,-120 | 2024-03-15,Salário,4200.1 | 2024-03-31,Saldo em conta,5080.1", 4),
        ("day,what,n | 2024-03-01,Previous Statement Balance,1000 | 2024-03-04,Fuel,-120 | 2024-03-15,Pay,42", 2),
        ("shop,item,n | Natal,A,120 | Belém,B,340 | Natal,Total do mês,500", 4),
        ("shop,n | a,615 | North,615 | b,52 | South,52", 3),
        ("name,n | Ana,7.5 | Bia,8.5 | Caio,5 | Média da turma,7 | Outro,1.8", 5),
        ("name,n | Ann,120 | Ann,340 | Ann Average,230 | Bob,51", 4),
        ("land,n | World,98120 | China,50210 | US,30115 | Germany,9001", 2),
        ("sector,n | Farming,752 | Industry,3401 | of which: mining,2100 | Services,1204", 4),
        ("shop,n | A,125 | B,250 | Rest,375", 4),
    ],
)
def test_a_row_with_one_sign_of_a_total_gets_a_note(text, line):
    assert f"could be a total (--skip-row leaves a row out), line {line}:" in inspect(lines(text)).notes[0]


def test_a_file_that_is_read_in_parts_gives_the_same(monkeypatch):
    rows = [f'"a;\n{n}";R$ 1.{n:03},50;{n % 28 + 1}/02/2024{";" * (n % 3)}' for n in range(1, 900)]
    text = "\n".join(["code;price;day", *rows, ""])
    whole = inspect(text, separator=";")
    monkeypatch.setattr(csv_records, "_PART_BYTES", 500)
    assert inspect(text, separator=";") == whole
    assert read(text, separator=";")["price"].sum() == sum(1000.5 + n for n in range(1, 900))


@pytest.mark.parametrize("cell", ["1234567890.25", "é" * 9, "x" * 50])
def test_a_cell_longer_than_those_at_the_end_is_judged_whole(cell):
    table = read(f"n,m\n{cell}0 kg,1\n" + "2.5,3\n" * 1000)
    assert table["n"].tolist()[:2] == [f"{cell}0 kg", "2.5"]


def test_quoted_blank_rows_and_repeats_of_the_header_are_left_out():
    text = lines('"a","n" | "x","1" | "","" | "a","n" | "","7" | \ufeff"a","n" | "y","20"')
    assert read(text)["n"].tolist() == [1, 7, 20]


def test_a_byte_order_mark_in_the_first_cell_is_seen():
    assert read("a,n\n\ufeffx,1\nx,5\n")["a"].tolist() == ["x", "x"]


@pytest.mark.parametrize("rows", [30, 30_000])
def test_a_total_is_found_beside_many_columns_of_rates(rows):
    pick = random.Random(1).randint
    amounts = [pick(1000, 9999) for _ in range(rows)]
    named = [*(("shop", n) for n in amounts), ("Brasil", sum(amounts))]
    text = "".join(f"{name},{f'{pick(100, 9999) / 100:.2f},' * 40}{n}\n" for name, n in named)
    header = ",".join(["shop", *(f"q{at}" for at in range(40)), "n\n"])
    assert read(header + text, doubtful_rows="skip")["n"].sum() == sum(amounts)


@pytest.mark.parametrize("step", [1, -1], ids=["below", "above"])
@pytest.mark.parametrize("size", [3, 150])
def test_subtotals_are_found_in_one_of_more_columns_than_are_searched(size, step):
    chance = random.Random(1)
    groups = [[chance.randint(1000, 9999) for _ in range(size)] for _ in range(24_000 // size)]
    amounts = ledger(groups)[::step]
    # The longest of these rates are rarer than subtotals.
    rates = [",".join(str(chance.randint(10, 104)) for _ in range(60)) for _ in range(997)]
    header = ",".join([*(f"q{at}" for at in range(60)), "n\n"])
    text = "".join(f"{chance.choice(rates)},{n}\n" for n in amounts)
    assert read(header + text, doubtful_rows="skip")["n"].sum() == sum(map(sum, groups))


def test_a_sum_by_chance_does_not_hide_subtotals_of_small_amounts():
    amounts = [18, 6, 4, 11, 19, 4, 62, 9, 10, 19, 14, 2, 15, 17, 48, 18]
    assert read(places(amounts), doubtful_rows="skip")["n"].sum() == 62 + 19 + 48 + 18


@pytest.mark.parametrize("step", [1, -1], ids=["below", "above"])
def test_a_level_without_labels_is_found_above_one_with_them(step):
    pick, rows, total = random.Random(1).randint, [], 0
    for _ in range(300):
        groups = [[pick(100, 99_999) for _ in range(pick(2, 6))] for _ in range(pick(2, 4))]
        rows += [row for group in groups for row in [*(f"shop,{n}\n" for n in group), f"Subtotal,{sum(group)}\n"]]
        rows.append(f"North,{sum(map(sum, groups))}\n")
        total += sum(map(sum, groups))
    assert read("".join(["place,n\n", *rows[::step]]), doubtful_rows="skip")["n"].sum() == total


def test_columns_that_begin_with_equal_numbers_do_not_displace_the_amounts():
    groups = groups_of([120, *[20] * 13_000])
    text = "".join(f"2024,{at // 30_000 + 1},{at // 999 % 28 + 1},{n}\n" for at, n in enumerate(ledger(groups)))
    assert read("year,month,day,n\n" + text, doubtful_rows="skip")["n"].sum() == sum(map(sum, groups))


@pytest.mark.parametrize("sizes", [[300, *[50] * 10], [300, 300, *[100] * 20]])
def test_long_and_short_groups_are_found_below_their_total(sizes):
    groups = groups_of(sizes)
    total = sum(map(sum, groups))
    assert read(places([total, *ledger(groups)]))["n"].sum() == total


def test_a_higher_subtotal_is_found_after_a_group_without_one():
    groups, rows = groups_of([4] * 9), []
    for at in 0, 3, 6:
        rows += [*ledger(groups[at : at + 3])[: -1 if at == 3 else None], sum(map(sum, groups[at : at + 3]))]
    total = sum(map(sum, groups))
    assert read(places([total, *rows]))["n"].sum() == total


def test_a_long_group_with_refunds_is_found_after_one_without_a_subtotal():
    first, *groups = groups_of([2500, 2500, 2500], least=-50_000)
    assert read(places(first + ledger(groups)), doubtful_rows="skip")["n"].sum() == sum(map(sum, [first, *groups]))


def test_a_term_that_equals_the_subtotal_above_it_stays():
    groups = groups_of([2] * 20)
    groups[9][0] = sum(groups[8])
    assert read(places(ledger(groups)), doubtful_rows="skip")["n"].sum() == sum(map(sum, groups))


def test_tiny_amounts_keep_their_digits_beside_their_total():
    groups = [[n % 9999 + 1 for n in group] for group in groups_of([4] * 1500)]
    total = sum(map(sum, groups))
    assert read(places(f"{n / 1e8:.8f}" for n in [*ledger(groups), total]))["n"].sum() == pytest.approx(total / 1e8)


def test_rows_that_may_hide_a_rounded_subtotal_get_a_note():
    rows = ledger(groups_of([3] * 6))
    rows[11] += 1
    notes = inspect(places(rows), doubtful_rows="skip").notes
    assert "in no subtotal's group, and so could be a total, line 10: " in notes[1]
    assert f"line 13: 'place,{rows[11]}'" in notes[1]


def test_a_total_of_many_long_fractions_is_found():
    chance = random.Random(1)
    groups = [[chance.uniform(1, 2) for _ in range(100_000)] for _ in range(3)]
    assert len(read(places(ledger(groups)), doubtful_rows="skip")) == 300_000


@pytest.mark.parametrize(("lead", "size", "least"), [(1500, 5, 100), (0, 1000, -99_999)])
def test_subtotals_are_found_after_many_rows_without_one(lead, size, least):
    pick = random.Random(2).randint
    first, *groups = [[pick(least, 99_999) for _ in range(count)] for count in [lead, *[size] * 5]]
    text = places(first + ledger(groups))
    assert read(text, doubtful_rows="skip")["n"].sum() == sum(first) + sum(map(sum, groups))


@pytest.mark.parametrize("value", ["", "NA", "-"])
def test_a_first_row_with_a_missing_value_is_no_row_of_names(value):
    assert (
        "row of names"
        not in inspect(lines(f"name,city,n | Ana,Rio,{value} | Bia,Recife,12 | Caio,Natal,7")).description
    )


@pytest.mark.parametrize("clock", ["%H:%M", "%H:%M:%S", "%I:%M %p", "%I:%M:%S %p", "%-I:%M%p", "%-H:%M"])
def test_spellings_of_times(clock):
    times = pd.date_range("2024-01-13", periods=200, freq="439min")
    assert read("at\n" + "".join(f"{at:%d/%m/%Y {clock}}\n" for at in times))["at"].tolist() == times.tolist()
    assert "stays text" in inspect(f"at\n{times[5]:%d/%m/%Y {clock}}\n13/01/2024 24:10\n13/01/2024 13:10 PM\n").notes[0]


def test_long_groups_are_found_before_a_group_that_is_still_open():
    pick = random.Random(1).randint
    groups = [[pick(100, 99_999) for _ in range(3000)] for _ in range(4)]
    assert read(places(ledger(groups)[:-1]), doubtful_rows="skip")["n"].sum() == sum(map(sum, groups))


def test_amounts_that_keep_cancelling_are_not_searched_to_the_end():
    pick = random.Random(1).randint
    assert inspect("a,n\n" + "".join(f"x,{pick(-3, 3)}\n" for _ in range(300_000))).notes == []


@pytest.mark.parametrize("count", [5, 12, 100, 3000])
@pytest.mark.parametrize("large", [[], [7 * 10**12, 4 * 10**12, 2 * 10**12]])
def test_a_column_of_row_numbers_gets_no_note(count, large):
    assert inspect("id,a\n" + "".join(f"{n},x\n" for n in [*range(1, count + 1), *large])).notes == []


def test_one_column_of_many_takes_no_row_out():
    text = lines("a,n,m,k | a,9.99,1,7 | b,9.99,5,2 | c,19.98,2,4 | d,9.99,8,1 | e,19.98,3,9 | f,29.97,4,3")
    assert len(read(text)) == 6


def test_a_long_journal_of_equal_pairs_gets_only_a_note():
    [note] = inspect("side,n\n" + "".join(f"in,{n}.25\nout,{n}.25\n" for n in range(1, 100_000))).notes
    assert note.startswith("kept as data what could be a total")


@pytest.mark.parametrize("seed", range(30))
def test_chance_takes_no_row_out_of_ordinary_data(seed):
    pick = random.Random(seed).choice
    rows = [
        f"{pick(['Shell', 'BP', 'Total'])},{pick(['x', 'y', 'z', 'z', ''])},2024-01-15,{pick([-2, 1, 1, 2, 3])}"
        for _ in range(pick([60, 300, 3000]))
    ]
    assert len(read("\n".join(["brand,note,day,n", *rows]))) == len(rows)


@pytest.mark.parametrize(
    ("cells", "values"),
    [
        ("R$1.500 | R$ 80", [1500, 80]),
        ("-R$ 1,50 | R$ -2,50 | (R$ 3,50) | R$ (4,50) | –R$\xa05,50 | R$ 6,50-", [-1.5, -2.5, -3.5, -4.5, -5.5, -6.5]),
        ("BRL 1.500,00 | BRL 2", [1500, 2]),
        ("1.500 reais | 20 reais", [1500, 20]),
        ("US$ 6,755 | US$ 5", [6755, 5]),
        ("£1,200 | £3,400", [1200, 3400]),
        ("10.50 USD | (2.25 USD)", [10.5, -2.25]),
        ("1,200.50 CR | 80.25 DR | 1.00DB", [1200.5, -80.25, -1]),
        ("$ 5.00 | $ - | $ (1,200.00)", [5, -1200]),
        ("US$ 1.234,56 | US$ 1.500", [1234.56, 1500]),
        ("1.500 | 2.300 | 800", [1500, 2300, 800]),
        ("1.05 | 1.10 | 1.1", [1.05, 1.1, 1.1]),
    ],
)
def test_spellings_of_money(cells, values):
    assert read("n;x\n" + lines(cells).replace("\n", ";a\n"))["n"].dropna().tolist() == values


@pytest.mark.parametrize(
    "text",
    [
        "a;n | x;R$ 5,899",
        "a,n | x,$3.459",
        "a,n | x,€1.500",
        "a,n | x,1.500 | y,800",
        "a,n | 2.5,R$ 1.500",
        "a,n | x,2.5 | y,2.50",
        "a;n | x;R$ 15.50 | y;R$ 1.500",
        "a;n | x;1.500 | y;2.300 | Total;3.800",
    ],
)
def test_a_separator_that_the_file_leaves_open_needs_an_option(text):
    with pytest.raises(UnreadableCsv, match="--decimal"):
        read(lines(text))


def test_a_currency_in_the_header_counts():
    assert read(lines("a,Preço (R$) | x,1.500 | y,2.300")).iloc[:, 1].tolist() == [1500, 2300]


def test_without_a_header_a_sparse_first_row_is_data():
    assert read(lines("Ana,, | Rui,1,3 | Eva,5,9"), header_row=0)["column_1"].tolist() == ["Ana", "Rui", "Eva"]


def test_long_questions_keep_their_ends():
    question = "How would you rate each of the following things about your last visit to any one of our shops?"
    price, staff = read(f"{question} [Price],{question} [Staff]\n4,5\n")
    assert price.endswith("[Price]")
    assert staff.endswith("[Staff]")


@pytest.mark.parametrize("name", ["Price per item", "Account total", "Valor da conta", "COD (mg/L)", "Cross section"])
def test_an_amount_is_no_code_for_a_word_in_its_name(name):
    assert read(lines(f"a,{name} | x,10 | y,2.50"))[name].sum() == 12.5


def test_a_column_can_be_told_to_stay_text():
    assert read(lines("a,n | 1.1,5 | 1.10,7"), text_columns=["a"])["a"].tolist() == ["1.1", "1.10"]


@pytest.mark.parametrize(
    "cell",
    [
        *["5/mar/2024", "05-MAR-24", "5 de março de 2024", "5 de marc\u0327o de 2024", "5 mar. 2024", "2024-Mar-05"],
        *["March 5, 2024", "Mar. 5th 2024", "5th of March 2024", "05/mar/2024 às 00:00", "5 MARCO 2024"],
    ],
)
def test_spellings_of_months(cell):
    assert read(f"day;n\n{cell};1\n1/dez/2023;1\n")["day"].tolist() == [
        pd.Timestamp(2024, 3, 5),
        pd.Timestamp(2023, 12, 1),
    ]


def test_a_month_is_its_first_day():
    assert read(lines("m;n | set/24;1 | Sept 2024;1 | outubro de 2024;1"))["m"].dt.month.tolist() == [9, 9, 10]


def test_times_in_several_zones_stay_on_their_own_days():
    text = lines("at | 2024-01-31T22:30:00-03:00 | 2024-02-01 00:30 +0530 | 2024-01-31T23:00:00.5Z | 2024-01-30")
    assert read(text)["at"].dt.day.tolist() == [31, 1, 31, 30]


@pytest.mark.parametrize(
    "cell", ["31/12/9999", "9999-12-31", "31 Dec 9999", "0001-01-01", "9999-12-31 23:59:59.9999999"]
)
def test_a_remote_date_is_a_date_or_gets_a_note(cell):
    text = lines(f"until,n | {cell},1 | 2024-01-15,5")
    days, notes = read(text)["until"], inspect(text).notes
    if pd.__version__.startswith("2."):
        assert days[0] == cell
        assert "only pandas 3 can hold" in notes[0]
    else:
        assert days.dt.year.tolist() == [1 if "0001" in cell else 9999, 2024]


def test_dates_are_read_among_more_totals_than_dates():
    text = lines("day,n | 25/01/2024,17 | Subtotal,17 | 03/02/2024,45 | Subtotal,45 | Total,62")
    assert read(text)["day"].dt.month.tolist() == [1, 2]


@pytest.mark.parametrize("text", ["a;n | x;1,2 | y;7", 'a,n | x,"1,25" | y,"2,50"', "a,n | x,10.50- | y,3"])
def test_a_plain_amount_gets_no_note(text):
    assert inspect(lines(text)).notes == []


@pytest.mark.parametrize("rows", [3, 100_000])
def test_below_the_first_line_only_a_zero_byte_is_binary(rows):
    text = "a,n\n" + "x,1\n" * rows
    assert read(text + "a\x02b,7\n\x1a")["n"].sum() == rows + 7
    with pytest.raises(UnreadableCsv, match=rf"^line {rows + 2}: '\\x00' is binary data"):
        inspect(text + "\0,2\n")


def test_equal_text_has_one_form():
    table = read(
        lines(
            "municí\u0301pio,n | São Paulo,1 | Sa\u0303o\xa0Paulo,5 | \ufeffSão Paulo\u200b,2".replace(
                "í\u0301", "i\u0301"
            )
        )
    )
    assert table["município"].tolist() == ["São Paulo"] * 3


@pytest.mark.parametrize(
    ("text", "note"),
    [
        ("a,n | x,12 kg | y,7 kg", "stays text, as '12 kg' on line 2"),
        ("a,n | x,R$ 2 mil | y,R$ 3 mil", "stays text"),
        ("a,n | x,31/02/2024 | y,15/03/2024", "stays text, as '31/02/2024'"),
        ("a,n | x,2024-01 | y,2024-02", "stays text"),
        ("a,n | x,2024/03/13 10:01:02 PM GMT-3 | y,2024/03/14 9:01:02 AM GMT-3", "stays text"),
        ("a;n | x;sexta-feira, 15 de março de 2024 | y;Friday, March 15, 2024", "stays text"),
        ("Item,n | 1.9,3 | 1.10,4 | 1.11,9", "'1.10' on line 3 would lose its last 0"),
        ("app version,n | 1,3 | 1.0,4 | 2.1,9", "'1' and '1.0' would be one number"),
        ("Conta Contábil,n | 1.1,3 | 1.10,4 | 2.1,9", "'1.1' and '1.10' would be one number"),
        ("a,n | 250.0,3 | 250.00,4 | 401.9,1", "read '250.0' and '250.00' as one number"),
        ("a,n | Luz,120.5 | Água,80 | Despesa total do mês,210.4 | Gás,7", "could be a total"),
        ("Ana,- | Bia,20 | Caio,35", "took for the header what may be data"),
        ("a,n,mark | x,1.234,4.5 | y,987,3.8", "read '1.234' on line 2 with the decimal mark '.'"),
        ("mes,n | 2024.01,1 | 2024.10,2 | 2024.11,9", "'2024.01' on line 2 seems to be a year and a month"),
        ("id,colour,pet | ,Response,Response | 11,Red,Cat | 25,Blue,Dog", "may be a second row of names"),
        ('id,picks | 1,"1,2" | 2,3 | 7,"2,4"', "read '1,2' on line 2 as a number; if it is a list"),
        ("size,n | 10-,1 | 20-,2 | 45-,9", "read '10-' on line 2 as negative"),
        ("a,n | x,007 | y,12", "'007' on line 2 is a code"),
        ("a,n | x,24-01-15 | y,24-01-16", "last two digits of the date '24-01-1"),
        ("a,n | x,$5 | y,€5", "has another unit"),
        ("Ana,Recife | Rui,Natal", "took for the header what may be data"),
        ("Ana,5,n | Rui,6,7 | Eva,8,1", "took for the header what may be data"),
        ("a,n | x,1.250 | y,2.375", "with the decimal mark '.'"),
        ("a,n | A,10 | B,20 | C,30", "could be a total"),
        ("d,a,n | 2024-01-15,x,7 | 2024-01-16,y,-2 | 2024-01-17,z,4 | ,Entradas,11 | ,Saídas,-2", "could be a total"),
        ("id,zone,n | a,N,1 | b,,5 | c,,2 | d,S,4", "column 'zone': it is often empty"),
        ("a,b,c,d,e,f,g | $1,$1,$1,$1,$1,$1,$1", "column 'a', 'b', 'c', 'd', 'e' and 2 more: dropped the sign $"),
        ("d,a,n | 2024-01-15,x,10 | 2024-01-16,y,20 | 2024-01-31,Gesamtbetrag,30", "could be a total"),
        ("a,n | A,10 | B,20 | Média,15", "could be a total"),
        ("zone,shop,n | N,a,1 | ,b,5 | ,c,2 | S,d,4 | ,e,9", "may stand for the rows below"),
    ],
)
def test_what_is_assumed_is_said_to_the_model(text, note):
    layout = inspect(lines(text))
    assert any(note in each for each in layout.notes)
    assert note in layout.description


@pytest.mark.parametrize(
    ("text", "option", "options", "table"),
    [
        ("x,1 | y,2", "--no-header", {"header_row": 0}, {"column_1": ["x", "y"], "column_2": [1, 2]}),
        ("x,1 | y,2", "--header-row 1", {"header_row": 1}, {"x": ["y"], "1": [2]}),
        (
            "a,Q1,Q2 | b,Jan,Apr | x,1,5 | y,2,9",
            "--header-row 2",
            {"header_row": 2},
            {"b": ["x", "y"], "Jan": [1, 2], "Apr": [5, 9]},
        ),
        ("Zone,(All) |  | a,n | x,1 | y,5", "--header-row 3", {"header_row": 3}, {"a": ["x", "y"], "n": [1, 5]}),
        ("a,n,c | x,1 | y,2,z", "--short-rows", {"short_rows": True}, {"a": ["x", "y"], "n": [1, 2], "c": ["", "z"]}),
        ("a,n | x,1 | y,2,z | w,3", "--skip-row 3", {"skip_rows": [3]}, {"a": ["x", "w"], "n": [1, 3]}),
    ],
)
def test_the_message_names_the_option_that_settles_it(text, option, options, table):
    with pytest.raises(UnreadableCsv, match=option):
        read(lines(text))
    assert read(lines(text), **options).fillna("").to_dict("list") == table


@pytest.mark.parametrize("seed", range(40))
def test_records_are_found_as_pandas_finds_them(seed):
    pick = random.Random(seed).choice
    cells = ["x", '5" disk', '"a,b"', '"two\nlines"', ' "padded, too"', '"say ""hi"""', '"a"b"c', 'a ""b', '""""']
    rows = [f"{pick(cells)},{pick(cells)},{n * n}" + pick(["", "", "\n", "\n,,"]) for n in range(100, 130)]
    assert read("\n".join(["a,b,n", *rows]))["n"].tolist() == [n * n for n in range(100, 130)]
