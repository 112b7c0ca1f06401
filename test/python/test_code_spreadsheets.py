"""The assistant as people use it: workbooks, several files, charts, and what it says."""

import asyncio
import base64
import io
import json
import re
import zipfile
from datetime import date, datetime

import openpyxl
import pytest
from mcp import Client, StdioServerParameters

from cluster import CHECKOUT
from command import COMMAND, endpoint, pgguard, reason
from pgguard.code import Assistant, Limits, Policy, Sandbox, UnreadableCsv, extras

MB = 2**20
PNG = b"\x89PNG"
SALES = [
    ["Vendas de 2024"],
    [],
    ["Loja", "Dia", "Peso", "Valor", "Texto"],
    ["Belém", date(2024, 2, 1), 1.234, 1500, "R$ 1.500"],
    ["Natal_x000D_\nNorte", datetime(2024, 3, 2, 10, 30), 2.125, 0.1 + 0.2, "R$ 80"],
    ["Total Geral", None, None, 1500.3],
]


def workbook(path, **sheets):
    book = openpyxl.Workbook()
    for title, rows in sheets.items():
        sheet = book.create_sheet(title)
        for row in rows:
            sheet.append(row)
    book.save(path)
    return path


def rewrite(path, member, change):
    with zipfile.ZipFile(io.BytesIO(path.read_bytes())) as old, zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as new:
        for name in old.namelist():
            new.writestr(name, change(old.read(name)) if name == member else old.read(name))


def reading(assistant):
    return "".join(re.findall(r"```python\n(.*?)```", assistant.describe(), re.S))


def evaluate(assistant, expression):
    outcome = assistant.run(f"{reading(assistant)}result = {expression}")
    assert outcome.ok, outcome.text
    return outcome.result


def ask(*options, script):
    with endpoint(script) as model:
        return pgguard("ask", "?", "--json", "--model", "m", "--base-url", model.url, *options), model.requests


def test_a_sheet_gets_the_care_of_a_csv_file(tmp_path):
    assistant = Assistant([workbook(tmp_path / "v.xlsx", Vendas=SALES)])
    assert evaluate(assistant, "df.to_dict('list')") == {
        "Loja": ["Belém", "Natal\nNorte"],
        "Dia": [datetime(2024, 2, 1), datetime(2024, 3, 2, 10, 30)],
        "Peso": [1.234, 2.125],
        "Valor": [1500, 0.3],
        "Texto": [1500, 80],
    }
    assert "v.xlsx, sheet 'Vendas': skipped totals and balances, line 6: 'Total Geral,,,1500.3'" in assistant.notes


def test_hidden_rows_count_and_get_a_note(tmp_path):
    path = workbook(tmp_path / "v.xlsx", S=[["shop", "n"], ["a", 1], ["b", 5]])
    assert Assistant([path]).notes == []
    book = openpyxl.load_workbook(path)
    book["S"].row_dimensions[3].hidden = True
    book.save(path)
    assert evaluate(assistant := Assistant([path]), "df.n.sum()") == 6
    assert "hidden or filtered out" in assistant.notes[0]


def test_merged_rows_and_mixed_currencies_get_a_note(tmp_path):
    path = workbook(tmp_path / "v.xlsx", S=[["Title"], ["zone", "a", "b"], ["N", 1, 2], [None, 5, 9], ["S", 3, 4]])
    book = openpyxl.load_workbook(path)
    for cells in "A1:C1", "A3:A4":
        book["S"].merge_cells(cells)
    for cell, sign in {"B3": '"R$"', "B4": "[$R$-416]", "B5": r"_-R\$", "C3": '"CHF"', "C4": "[$US$-409]"}.items():
        book["S"][cell].number_format = f"{sign} #,##0.00"
    book.save(path)
    assert [note.partition(": ")[2] for note in Assistant([path]).notes[:2]] == [
        "a merged cell such as A3:A4 has its value only in its first row",
        "column C shows amounts in ['CHF', 'US$'], which are read as plain numbers",
    ]


@pytest.mark.parametrize("rows", [[[2.5, "1.500"]], [["x", "R$ 1.500"], ["y", 2.5]]])
def test_a_number_saved_as_text_is_not_read_like_the_real_ones(tmp_path, rows):
    path = workbook(tmp_path / "v.xlsx", S=[["a", "b"], *rows])
    with pytest.raises(UnreadableCsv, match=r"sheet 'S': line 2: '(R\$ )?1\.500'.*--decimal"):
        Assistant([path])
    assert evaluate(Assistant([path], decimal=","), "df.select_dtypes('number').sum().sum()") == 1502.5


def test_sheets_are_chosen(tmp_path):
    path = workbook(tmp_path / "v.xlsx", Jan=[["n"], [1]], Março=[["n"], [2]])
    with pytest.raises(UnreadableCsv, match=r"^v\.xlsx: .*give --sheet, from 'Jan', 'Março'$"):
        Assistant([path])
    with pytest.raises(UnreadableCsv, match="there is no sheet 'Feb'"):
        Assistant([path], sheet="Feb")
    assert evaluate(Assistant([path], sheet="março"), "df.n[0]") == 2
    assert evaluate(Assistant([path], sheet=["Jan", "Março"]), "[df_jan.n[0], df_marco.n[0]]") == [1, 2]


def test_a_csv_file_has_no_sheet(sales):
    with pytest.raises(UnreadableCsv, match="--sheet: none of the files is a workbook"):
        Assistant([sales], sheet="Jan")


def test_a_formula_needs_its_saved_result(tmp_path):
    path = workbook(tmp_path / "v.xlsx", S=[["a", "n"], ["x", 4], ["y", 1], ["z", "=B2*2"]])
    with pytest.raises(UnreadableCsv, match=r"formula in cell B4 .*has no saved result"):
        Assistant([path])
    rewrite(path, "xl/worksheets/sheet2.xml", lambda xml: re.sub(rb"<v ?/>|<v></v>", b"<v>0</v>", xml))
    with pytest.raises(UnreadableCsv, match=r"formula in cell B4 .*has no saved result"):
        Assistant([path])
    rewrite(path, "xl/workbook.xml", lambda xml: xml.replace(b'fullCalcOnLoad="1"', b""))
    assert evaluate(Assistant([path]), "df.n.tolist()") == [4, 1, 0]
    rewrite(path, "xl/worksheets/sheet2.xml", lambda xml: xml.replace(b"<v>0</v>", b"<v>8</v>"))
    assert evaluate(Assistant([path]), "df.n.tolist()") == [4, 1, 8]


def test_a_wrongly_stated_size_loses_no_row(tmp_path):
    path = workbook(tmp_path / "v.xlsx", S=[["a", "n"], ["x", 4], ["y", 1]])
    rewrite(path, "xl/worksheets/sheet2.xml", lambda xml: xml.replace(b'ref="A1:B3"', b'ref="A1:A1"'))
    assert evaluate(Assistant([path]), "df.n.tolist()") == [4, 1]


def test_an_unreadable_or_oversized_workbook_is_refused(tmp_path):
    path, sheet = tmp_path / "v.xlsx", "xl/worksheets/sheet2.xml"
    path.write_bytes(workbook(path, S=SALES).read_bytes()[:2000])
    with pytest.raises(UnreadableCsv, match=r"^v\.xlsx: the workbook is damaged"):
        Assistant([path])
    rewrite(workbook(path, S=SALES), sheet, lambda xml: xml[:-300])
    with pytest.raises(UnreadableCsv, match="no xlsx workbook that can be read"):
        Assistant([path])
    rewrite(workbook(path, S=SALES), sheet, lambda xml: xml.replace(b"</row>", b"<c/>" * MB + b"</row>", 1))
    with pytest.raises(UnreadableCsv, match=r"unpacked workbook has .* the limit is 1 MB"):
        Assistant([path], policy=Policy(limits=Limits(input=MB)))
    with pytest.raises(UnreadableCsv, match=r"needed more than 100 MB of memory; raise limits\.memory"):
        Assistant([path], policy=Policy(limits=Limits(memory=100 * MB)))


def test_each_file_has_its_options_and_its_variable(tmp_path):
    (first := tmp_path / "Vendas 2024.csv").write_text("a;n\nx;1.234\ny;2.000\nTotal;3.234\n")
    (second := tmp_path / "vendas-2024.tsv").write_text("x\t1.234\n")
    files = "--csv", first, "--csv", second
    assert reason(ask(*files, script="")[0]).startswith("pgguard: Vendas 2024.csv: line 2: '1.234'")
    assert "after --for vendas-2024.tsv" in reason(ask(*files, "--decimal", ",", script="")[0])
    assert "options for other.csv" in reason(ask(*files, "--for", "other.csv", "--no-header", script="")[0])

    own = {"vendas-2024.tsv": {"header_row": 0, "decimal": "."}}
    script = reading(Assistant([first, second], decimal=",", options=own))
    script += "result = [df_vendas_2024.n.sum(), df_vendas_2024_2.column_2[0]]"
    done, requests = ask(*files, "--decimal", ",", "--for", second, "--no-header", "--decimal", ".", script=script)
    report, note = json.loads(done.stdout), "skipped totals and balances, line 4: 'Total;3.234'"
    assert (report["result"], report["notes"]) == ([3234, 1.234], [f"Vendas 2024.csv: {note}"])
    assert note in requests[0]["messages"][0]["content"]
    assert note in done.stderr


@pytest.fixture
def sales(tmp_path):
    (tmp_path / "sales.csv").write_text("city,n\nBelém,1\nNatal,5\n")
    return tmp_path / "sales.csv"


def test_the_shipped_policy_is_the_built_in_one():
    assert Policy.load(CHECKOUT / "policies" / "charts.toml") == Policy.charts()


@pytest.mark.parametrize(
    ("script", "files"),
    [
        ("df.plot.bar(x='city'); plt.tight_layout(); plt.savefig('/out/bars.png'); result = 1", ["bars.png"]),
        ("plt.plot(df.n); plt.show()", ["chart.png"]),
        ("for n in 1, 2: plt.plot([n]); plt.show(); plt.close()", ["chart.png", "chart2.png"]),
        ("for n in 1, 2: plt.plot([n]); plt.show()", ["chart.png", "chart2.png"]),
        ("plt.plot(df.n); plt.show(); plt.clf()", ["chart.png"]),
        ("plt.rcParams['font.family'] = 'Arial'; plt.plot(df.n)", ["chart.png"]),
        ("result = df.plot()", ["chart.png"]),
        ("axes = df.hist(); plt.title('\\U0001f4c8'); result = {'axes': axes, 'n': 1}", ["chart.png"]),
        ("from scipy import optimize, stats; result = stats.linregress([1, 2, 3], [2, 4, 7]).slope", []),
        ("from dateutil.relativedelta import relativedelta; df.to_excel('/out/t.xlsx'); result = 1", ["t.xlsx"]),
    ],
)
def test_the_extras_packages_run_without_a_warning(sales, script, files):
    assistant = Assistant([sales], policy=Policy.charts())
    outcome = assistant.run(f"import matplotlib.pyplot as plt\n{reading(assistant)}{script}")
    assert outcome.ok, outcome.text
    assert (sorted(outcome.files), outcome.stderr) == (files, "")


def test_a_chart_that_was_shown_is_not_saved_blank(sales):
    assistant = Assistant([sales], policy=Policy.charts())

    def run(script):
        return assistant.run(f"import matplotlib.pyplot as plt\nplt.plot([1, 5])\n{script}")

    files = run("plt.savefig('before.png'); plt.show(); plt.savefig('after.png'); plt.savefig('again.png')").files
    assert files["before.png"] == files["after.png"] == files["again.png"]
    assert run("plt.show(); result = plt.gca()").files == run("result = plt.gca()").files
    assert "call savefig() before show()" in run("plt.show(); plt.title('a'); plt.savefig('c.png')").text
    assert not run("figure = plt.gcf(); plt.close(); result = {'lost': figure}").ok


CHART = "import matplotlib.pyplot as plt\nplt.bar(['a'], [1])\nplt.savefig('c.png')"


def test_a_chart_comes_back_as_a_file(sales, tmp_path):
    done, requests = ask("--csv", sales, "--policy", "charts", "--output", tmp_path / "out", script=CHART)
    assert json.loads(done.stdout)["files"] == ["c.png"]
    assert (tmp_path / "out" / "c.png").read_bytes().startswith(PNG)
    assert "Save a chart" in requests[0]["messages"][0]["content"]


def test_a_chart_comes_back_over_mcp_as_an_image(sales):
    async def session():
        arguments = [*COMMAND[1:], "mcp", "--csv", str(sales), "--policy", "charts"]
        async with Client(StdioServerParameters(command=COMMAND[0], args=arguments)) as client:
            return await client.call_tool("python", {"code": CHART + "\nplt.savefig('c.pdf')"})

    text, image, remark = asyncio.run(session()).content
    assert "It wrote: c.pdf, c.png" in text.text
    assert (image.mime_type, base64.b64decode(image.data)[:4]) == ("image/png", PNG)
    assert remark.text.startswith("1 of the files cannot be returned")


def test_a_refused_import_names_the_extra_and_the_policy():
    assert "pgguard[charts] and --policy charts" in Sandbox().check("python", "import scipy.stats")[0].fix


@pytest.mark.parametrize(
    "script", ["import scipy", "import pandas\npandas.Series([1, 2]).corr(pandas.Series([1, 3]), 'kendall')"]
)
def test_a_missing_package_is_told_its_extra(monkeypatch, script):
    monkeypatch.setattr(extras, "find_spec", lambda name: None if name == "scipy" else name)
    hidden = f"import sys\nsys.modules['scipy'] = None\n{script}"
    [problem] = Sandbox(policy=Policy.charts().extended(["sys"])).run("python", hidden).problems
    assert problem.fix == "do without scipy, or tell the user to install it with the extra pgguard[charts]"


def test_shell_may_use_tmp():
    assert Sandbox().run("shell", "seq 3 > /tmp/n; sort -r /tmp/n | head -1").result == "3\n"


@pytest.mark.parametrize(
    ("language", "script"),
    [
        ("python", "import pandas as pd\nurl = ''.join(map(str, ['http://localhost:9/', 1]))\npd.read_csv(url)"),
        ("python", "import socket\nsocket.socket()"),
        ("shell", "where=$(echo /dev/tcp/127.0.0.1/9)\necho > $where"),
    ],
)
def test_the_network_is_said_to_be_absent(language, script):
    [problem] = Sandbox(policy=Policy().extended(["socket"])).run(language, script).problems
    assert problem.message == "there is no network"
