"""The loop: one repair, for a refusal or for a failed check."""

import asyncio
from datetime import date, datetime
from decimal import Decimal
from numbers import Number

import pytest

from lab import COUNT_ITEMS
from pgguard import AsyncDatabase, Column, Database, PgGuardError, Result
from pgguard.checks import HasColumns, HasType, InRange, NotNull, RowCount, Total, failed_checks
from pgguard.fences import PYTHON, SQL, UnclearReply, final_code, unfence


class Scripted:
    def __init__(self, *replies):
        self.replies, self.heard = list(replies), []

    def __call__(self, messages):
        self.heard.append(messages)
        return self.replies.pop(0)


@pytest.fixture
def database(lab):
    with Database(lab.cluster.dsn("llm_agent")) as database:
        yield database


def rules(answer):
    return [[problem["rule"] for problem in attempt["problems"]] for attempt in answer.to_json()["attempts"]]


def test_a_refusal_goes_back_verbatim(database):
    model = Scripted("TABLE secrets", f"```sql\n{COUNT_ITEMS}\n```")
    answer = database.ask("How many items?", model)
    assert (answer.ok, answer.outcome.rows) == (True, [(3,)])
    assert [attempt.code for attempt in answer.attempts] == ["TABLE secrets", COUNT_ITEMS]
    system, question, reply, feedback = (message["content"] for message in model.heard[1])
    assert system.endswith(database.describe())
    assert (question, reply, len(model.heard[0])) == ("How many items?", "TABLE secrets", 2)
    assert feedback.startswith(answer.attempts[0].outcome.message)


@pytest.mark.parametrize("repairs", [1, 5])
@pytest.mark.parametrize(
    ("replies", "expected"),
    [
        (["TABLE secrets", "SELEC"], ["relation_not_allowed", "invalid_sql"]),
        (["TABLE secrets", "TABLE shop.items"], ["relation_not_allowed", "result_rows"]),
        (["TABLE shop.items", "TABLE secrets"], ["result_rows", "relation_not_allowed"]),
        (["", "SET TimeZone = 'UTC'"], ["result_columns", "result_columns"]),
    ],
)
def test_the_second_failure_is_final(lab, database, replies, expected, repairs):
    lab.limit(max_repairs=repairs)
    answer = database.ask("?", Scripted(*replies), checks=[RowCount(1, 1)])
    assert rules(answer) == [expected[:1], [expected[1], "repairs_exhausted"]]
    assert (answer.ok, answer.outcome.final, answer.outcome.verdict) == (False, True, "refused")
    assert "rows" not in answer.to_json()
    assert answer.outcome.text.endswith("stop and tell the user.")


def test_what_no_repair_would_mend_is_not_sent_back(lab, database):
    lab.limit(mode="block")
    assert rules(database.ask("?", Scripted(COUNT_ITEMS))) == [["blocked"]]


def test_a_total_against_a_control_query(database):
    total = Total("id", lambda: database.control("SELECT sum(id) FROM shop.items"))
    answer = database.ask(
        "?", Scripted("SELECT a.id FROM shop.items a, shop.items b", "TABLE shop.items"), checks=[total]
    )
    assert rules(answer) == [["result_total"], []]
    assert "a join that repeats rows" in answer.attempts[0].outcome.text
    with pytest.raises(PgGuardError, match="control query did not run"):
        database.control("TABLE secrets")


def test_async_with_either_kind_of_model(lab):
    scripted = Scripted("TABLE secrets", COUNT_ITEMS, "TABLE secrets", COUNT_ITEMS)

    async def awaited(messages):
        return scripted(messages)

    async def ask_both():
        async with AsyncDatabase(lab.cluster.dsn("llm_agent")) as database:
            return [await database.ask("?", model, checks=[NotNull()]) for model in (scripted, awaited)]

    assert [rules(answer) for answer in asyncio.run(ask_both())] == [[["relation_not_allowed"], []]] * 2


def test_a_model_that_returns_no_text(database):
    with pytest.raises(PgGuardError, match="must return text, not NoneType"):
        database.ask("?", Scripted(None))


@pytest.mark.parametrize(
    ("check", "good", "bad", "rule"),
    [
        (NotNull(), [0], [None], "result_null"),
        (NotNull("a"), [""], [1, None], "result_null"),
        (HasType("a", int), [1, None], [True], "result_type"),
        (HasType("a", Number), [Decimal(1), 1.5], ["1"], "result_type"),
        (HasType("a", date), [date.min], [datetime.min], "result_type"),
        (InRange("a", 0.1, 1), [Decimal("0.1"), 1, None], [Decimal("1.01")], "result_range"),
        (InRange("a", 0), [0], [float("nan")], "result_range"),
        (InRange("a", high=date(2025, 1, 1)), [date.min], ["soon"], "result_range"),
        (RowCount(1), [1], [], "result_rows"),
        (RowCount(high=0), [], [1], "result_rows"),
        (Total("a", 0.3), [0.1, 0.2, None], [0.1], "result_total"),
        (Total("a", 10**40 + 1), [Decimal(10**40), 1], [Decimal(10**40), 2], "result_total"),
        (Total("a", 10, tolerance=1), [9], [Decimal("NaN")], "result_total"),
        (Total("a", lambda: None), [], ["0"], "result_total"),
    ],
)
def test_checks(check, good, bad, rule):
    def broken(values):
        return [each.rule for each in failed_checks(Result([Column("a", "")], [(each,) for each in values]), [check])]

    assert (broken(good), broken(bad)) == ([], [rule])


def test_a_missing_or_doubled_column_is_reported_once():
    table = Result([Column("a", ""), Column("a", "")], [(1, 2)])
    problems = failed_checks(table, [HasColumns("a", "b"), NotNull("b"), Total("a", 1)])
    assert [(problem.rule, problem.object) for problem in problems] == [
        ("result_columns", "a"),
        ("result_columns", "b"),
    ]


@pytest.mark.parametrize(
    "reply",
    [
        "SELECT 1",
        "\ufeffSELECT 1",
        "```\nSELECT 1\n```",
        "Sure: ```SQL\r\nSELECT 1\r\n```\r\nIt gives:\n```\n1\n```",
        "```text\nplan\n```\n  ~~~sql\n  SELECT 1\n  ~~~",
        "```sql\nSELECT 1",
        "```sql\nSELECT 1```",
        "```sql SELECT 1```",
        "`SELECT 1`",
        "Here: ```sql SELECT 1``` will do.",
        "```sql SELECT 1\n```\nDone.",
        "```SELECT 1\n```\nDone.",
        "```sql title=answer\nSELECT 1\n```\nDone.",
        "```sql\nSELECT 1\n``` Done.",
        "Select it so:\n```sql\nSELECT 1\n```",
        "<think>\n```sql\nSELECT 0\n```\n</think>\n```sql\nSELECT 1\n```",
        "<think>Easy.</think>\nSELECT 1",
    ],
)
def test_fences(reply):
    assert unfence(reply) == "SELECT 1"


def test_a_string_inside_a_fence_is_kept():
    assert unfence("```sql\nSELECT 'a\n  \nb'\n```") == "SELECT 'a\n  \nb'"


@pytest.mark.parametrize(
    "sql", ["SELECT '```'", "select\n'\n```\nx\n```\n'", "SELECT '\n```sql\nx\n```\n'", "SELECT `a` FROM `t`"]
)
def test_backticks_inside_bare_code_are_no_fence(sql):
    assert unfence(sql) == sql


@pytest.mark.parametrize("control", [float("nan"), Decimal("Infinity"), "$1.00", []])
def test_a_control_total_that_is_no_number_is_the_callers_error(control):
    with pytest.raises(PgGuardError, match="finite number"):
        failed_checks(Result([Column("a", "integer")], [(1,)]), [Total("a", lambda: control)])


DRAFT, FINAL = "SELECT min(id) FROM shop.items", "SELECT max(id) FROM shop.items"


def fenced(code, label="sql"):
    return f"```{label}\n{code}\n```"


@pytest.mark.parametrize("final", [FINAL, fenced(FINAL)], ids=["bare", "fenced"])
@pytest.mark.parametrize("draft", [DRAFT, f"Let's try:\n{fenced(DRAFT)}\nIt isn't right.", f"```sql\n{DRAFT}"])
@pytest.mark.parametrize(
    "form",
    [
        "{}</think>{}",
        "{}\n</think>\n\n{}",
        "Well.\n<think>{}</think>\n<think>Again.</think>{}",
        "<THINKING>\n{}\n</THINKING>\n{}",
        "<reasoning effort=high>{}</reasoning><answer>{}</answer>",
        "<seed:think>{}</seed:think>{}",
        "<scratchpad>\n{}\n</scratchpad>\n{}",
        "{}\n<answer>\n{}\n</answer>",
        "[THINK]{}[/THINK]{}",
        "[REASONING]{}[/REASONING]{}",
        "<thought_process>{}</ thought_process>{}",
        "{}<\uff5cend▁of▁thinking\uff5c>{}",
        "I must reply in a ```sql block.\n{}\n</think>\n{}",
        "◁think▷{}◁/think▷{}",
        "<|begin_of_thought|>{}<|end_of_thought|><|begin_of_solution|>{}<|end_of_solution|>",
        "<|channel|>analysis<|message|>{}<|end|><|start|>assistant<|channel|>final<|message|>{}<|return|>",
        "Thinking...\n{}\n...done thinking.\n{}",
        "analysis{}.assistantfinal{}",
    ],
)
def test_reasoning_is_passed_over(form, draft, final):
    assert final_code(form.format(draft, final)) == FINAL


@pytest.mark.parametrize(
    "reply",
    [
        f"{fenced(DRAFT, 'thinking')}\n{fenced(FINAL)}",
        f"{fenced(DRAFT)}\nNo.\n**Final answer:**\n{fenced(FINAL)}",
        f"This failed:\n{fenced(DRAFT)}\nHere is the corrected query:\n\n{fenced(FINAL)}",
        f"{fenced(FINAL)}\nOnce more:\n{fenced(FINAL)}",
        f"{fenced(FINAL)}\n- `SELECT max(id)` takes the highest.\n- `SELECT ... FROM shop.items` reads them.",
        f"{fenced(FINAL)}\nRun it so:\n{fenced('psql -f query.sql', 'sh')}",
        f"<sql>\n{fenced(FINAL)}\n</sql>",
    ],
)
def test_the_answer_among_several_blocks(reply):
    assert final_code(reply, SQL) == FINAL


@pytest.mark.parametrize(
    "form",
    [
        "{}\n- `SELECT MAX( id ) FROM shop.items` takes the highest.",
        "{}\nI avoided `SELECT *`, and it needs no `SELECT DISTINCT` or `WITH RECURSIVE`.",
        "{}\nSELECT max(id): takes the highest id.\nFROM shop.items: reads them.",
        "{}\n1. **SELECT max(id)** takes it\n2. **FROM shop.items** reads them",
        "{}\nIt does one thing: select the highest id from shop.items.",
        "{}\nThis will\nselect ids from the table.",
        "{}\nThe `<response>` element is <b>not</b> read.",
        "{}</s>",
        "<thinking>Easy.</thinking><output>\n{}\n</output>",
        "<sql_query>\n{}\n</sql_query>",
        "<final_answer>{}</final_answer>\nI hope that helps.",
    ],
)
def test_an_explanation_or_a_wrapper_makes_no_draft(form):
    assert final_code(form.format(fenced(FINAL)), SQL) == FINAL


@pytest.mark.parametrize(
    "code",
    [
        "SELECT $$</think>$$",
        "SELECT id FROM t WHERE 1<draft AND reason>2",
        "(SELECT 'a\n</think> SELECT 1 --')",
        "Select '<response>\n</response>'",
        "/* so */ SELECT '\n<answer>\n1'",
    ],
)
def test_a_tag_inside_code_changes_nothing(code):
    assert final_code(code) == final_code(fenced(code)) == unfence(code) == code


@pytest.mark.parametrize("code", ["x = 1\n# without <response> tags\nresult = x", 'x = """\n</think>\n"""'])
def test_a_tag_inside_a_script_changes_nothing(code):
    assert final_code(fenced(code, "python"), PYTHON) == unfence(code, PYTHON) == code


@pytest.mark.parametrize("quotation", [DRAFT.lower(), f"-- wrong\n{DRAFT}", "SELECT min( id )\n  FROM shop.items ;"])
def test_a_loose_quotation_of_the_failed_query(quotation):
    assert final_code(f"You ran\n{fenced(quotation)}\nTry\n{fenced(FINAL)}", SQL, DRAFT) == FINAL


@pytest.mark.parametrize(
    ("failed", "repair"),
    [("if x:\nresult = 1", "if x:\n    result = 1"), ("SELECT 'a  b'", "SELECT 'a b'"), ('TABLE "A"', 'TABLE "a"')],
)
def test_a_small_repair_is_no_quotation(failed, repair):
    assert final_code(f"Sorry. Try this:\n{fenced(repair)}", failed=failed) == repair
    assert final_code(f"{fenced(repair)}\nin place of\n{fenced(failed)}", failed=failed) == repair


def test_a_draft_does_not_stand_in_for_an_answer_that_is_sent_again():
    assert final_code(f"Perhaps\n{fenced(DRAFT)}\nNo. The final query is\n{fenced(FINAL)}", SQL, FINAL) == FINAL


def test_the_answer_in_python():
    script = fenced("result = 1", "python")
    assert (
        final_code(f"{fenced('pip install x', 'sh')}\n{script}\nIt gives:\n{fenced('1', '')}", PYTHON) == "result = 1"
    )
    with pytest.raises(UnclearReply):
        final_code(f"{script}\nNo.\n{fenced('result = 2', '')}", PYTHON)


UNCLEAR = [
    f"<think>\n{fenced(DRAFT)}\nBut wait",
    f"<think>\n{fenced(DRAFT)}\n</think>",
    f"{fenced(DRAFT)}\n<reflection>That is wrong.</reflection>",
    f"<think>Easy.</think>\n{fenced(DRAFT)}\n<think>Or",
    f"<think>It goes in <answer> tags.\n{fenced(DRAFT)}",
    fenced(DRAFT, "thinking"),
    f"{fenced(FINAL)}\nThis is not the final query:\n{fenced(DRAFT)}",
    f"{fenced(DRAFT)}\nHmm, no.\n{fenced(f'({FINAL.title()})', 'mysql')}",
    f"<plan>\n{fenced(DRAFT)}\n</plan>\nI cannot answer that.",
    f"<plan>\n```sql\n{DRAFT}\n```</plan>\n{FINAL}",
    f"{fenced(DRAFT)}\nHmm, no.\n{fenced(FINAL)}",
    f"{fenced(DRAFT)}\nHmm, no.\n{fenced(FINAL, '')}",
    f"{fenced(FINAL)}\nOr, if you want the prices corrected:\n{fenced(DRAFT)}",
    f"```sql {DRAFT}``` or rather ```sql {FINAL}```",
    f"{fenced(DRAFT)}\nHmm, no.\n{FINAL}",
    f"{fenced(DRAFT)}\nRather, use `{FINAL}`.",
    f"{fenced(DRAFT)}\nNo, it should be {FINAL}",
    f"{fenced(DRAFT)}\nNo.\n- **{FINAL}**",
    f"{fenced(DRAFT)}\nNo.\n{FINAL.title()}",
    f"{fenced(DRAFT)}\nNo.\n{DRAFT}\nWHERE id > 1\n\nThat is it.",
    f"{fenced(f'{DRAFT} WHERE id > 1')}\nNo, without a filter:\n{DRAFT};",
    f"<plan>\n{fenced(DRAFT)}\nBut wait",
    f"<plan><sql>\n{fenced(DRAFT)}\n</sql> is <b>wrong</b></plan>\nI cannot answer that.",
    f"[PLAN]\n{fenced(DRAFT)}\n[/PLAN]\nI cannot answer that.",
]


@pytest.mark.parametrize("reply", UNCLEAR)
def test_an_unclear_reply_runs_nothing_and_is_repaired(lab, database, reply):
    start = lab.cluster.log_position()
    model = Scripted(reply, FINAL)
    answer = database.ask("?", model)
    assert (rules(answer), answer.outcome.rows) == ([["unclear_reply"], []], [(3,)])
    assert "send one code block alone" in model.heard[1][-1]["content"]
    assert "max(id)" in lab.cluster.log(start) and "min(id)" not in lab.cluster.log(start)
    assert not database.query(reply).ok
    assert rules(database.ask("?", Scripted(reply, reply))) == [
        ["unclear_reply"],
        ["unclear_reply", "repairs_exhausted"],
    ]


@pytest.mark.parametrize(
    ("repair", "expected"),
    [
        ("You ran\n```sql\nSELECT id\nFROM shop.items;\n```\nTry\n" + fenced(FINAL), []),
        (fenced(FINAL) + "\nin place of\n" + fenced("SELECT id FROM shop.items"), []),
        (fenced("SELECT id FROM shop.items") + "\nfailed. I give up.", ["result_rows", "repairs_exhausted"]),
        (fenced("SELECT id FROM shop.items"), ["result_rows", "repairs_exhausted"]),
    ],
    ids=["first", "last", "alone", "sent again"],
)
def test_a_repair_that_quotes_the_failed_query(database, repair, expected):
    answer = database.ask("?", Scripted("SELECT id FROM shop.items", repair), checks=[RowCount(1, 1)])
    assert rules(answer) == [["result_rows"], expected]
    assert expected or answer.attempts[1].code == FINAL


@pytest.mark.parametrize("text", ["</think>", "<think>", "a\n</analysis>\nb", "<answer>1</answer>"])
@pytest.mark.parametrize("form", ["{}", "```sql\n{}\n```", "It's easy.</think>\n```sql\n-- so\n{}\n```\nThat's all."])
def test_a_tag_inside_a_string_is_no_reasoning(database, form, text):
    assert database.ask("?", Scripted(form.format(f"SELECT '{text}'"))).outcome.rows == [(text,)]


def test_a_model_may_return_parts(database):
    parts = [
        {"type": "reasoning", "text": fenced(DRAFT)},
        "SELECT max(id) ",
        {"type": "text", "text": "FROM shop.items"},
    ]
    assert database.ask("?", Scripted(parts)).outcome.rows == [(3,)]
