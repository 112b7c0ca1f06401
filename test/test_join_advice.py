"""Advice on joins follows the foreign keys. Each join that it offers is run, and its rows are compared."""

import re

import psycopg
import pytest

SCHEMA = """
CREATE ROLE llm_agent LOGIN;
CREATE EXTENSION guard;
CREATE SCHEMA bank;
CREATE TABLE bank.district (district_id int PRIMARY KEY, region text);
CREATE TABLE bank.client (client_id int PRIMARY KEY, district_id int REFERENCES bank.district, born int, note text);
CREATE TABLE bank.account (account_id int PRIMARY KEY, district_id int REFERENCES bank.district, note text);
CREATE TABLE bank.disp (
    client_id int REFERENCES bank.client, account_id int REFERENCES bank.account, role text);
CREATE TABLE bank.loan (account int REFERENCES bank.account, amount int);
CREATE TABLE bank.transfer (payer int REFERENCES bank.account, payee int REFERENCES bank.account, sum int);
CREATE TABLE bank.statement (account_id int, month int, pages int, PRIMARY KEY (account_id, month));
CREATE TABLE bank.line (acc int, mon int, text text, FOREIGN KEY (acc, mon) REFERENCES bank.statement);
CREATE TABLE bank.unrelated (client_id int, colour text);

CREATE TABLE public.person (id int PRIMARY KEY, mail text UNIQUE, nickname text, secret text);
CREATE TABLE bank.visit (person_id int REFERENCES public.person, room int);
CREATE TABLE bank.letter (sent_to text REFERENCES public.person (mail), subject text);
CREATE VIEW bank.people AS SELECT id AS number, mail, nickname FROM public.person;

INSERT INTO bank.district VALUES (1, 'north');
INSERT INTO bank.client VALUES (1, 1, 1970), (2, 1, 1980);
INSERT INTO bank.account VALUES (10, 1), (20, 1);
INSERT INTO bank.disp VALUES (1, 20, 'owner'), (2, 10, 'user');
INSERT INTO bank.loan VALUES (10, 500);
INSERT INTO bank.statement VALUES (10, 1, 3), (10, 2, 4);
INSERT INTO bank.line VALUES (10, 2, 'fee');
INSERT INTO public.person VALUES (1, 'a@example.com', 'ana'), (2, 'b@example.com', 'bo');
INSERT INTO bank.visit VALUES (2, 7);
INSERT INTO bank.letter VALUES ('a@example.com', 'hello');
"""
POLICY = """
SELECT guard.allow('llm_agent', 'bank.*');
SELECT guard.deny('llm_agent', 'public.person', use_instead => 'bank.people');
"""


@pytest.fixture(scope="module")
def bank(start_module_cluster):
    cluster = start_module_cluster()
    cluster.psql(SCHEMA + POLICY)
    return cluster


def advice(bank, query):
    with bank.connect("llm_agent") as agent, pytest.raises(psycopg.ProgrammingError) as error:
        agent.execute(query)
    return error.value.diag.message_primary.partition("guard: ")[2].removesuffix(".")


def rows(bank, query):
    with bank.connect("llm_agent") as agent:
        return sorted(agent.execute(query).fetchall())


@pytest.mark.parametrize(
    ("query", "wrong", "meant"),
    [
        (
            "SELECT born, a.account_id FROM bank.client c {}",
            "JOIN bank.account a ON a.client_id = c.client_id",
            [(1970, 20), (1980, 10)],
        ),
        (
            "SELECT c.born, a.account_id FROM bank.client c2 JOIN bank.client c ON c.client_id = c2.client_id {}",
            "JOIN bank.account a ON a.client_id = c.client_id",
            [(1970, 20), (1980, 10)],
        ),
        (
            "SELECT born, a.account_id FROM bank.client c JOIN bank.district d ON d.district_id = c.district_id {}",
            "JOIN bank.account a ON a.client_id = c.client_id",
            [(1970, 20), (1980, 10)],
        ),
        (
            "SELECT born, amount FROM bank.client c {}",
            "LEFT JOIN bank.loan l ON c.client_id = l.client_id",
            [(1970, None), (1980, 500)],
        ),
        (
            "SELECT born, amount FROM bank.client c {}",
            "RIGHT JOIN bank.loan l ON c.client_id = l.client_id",
            [(1980, 500)],
        ),
        (
            "SELECT born, account.account_id FROM bank.client {}",
            "JOIN bank.account USING (client_id)",
            [(1970, 20), (1980, 10)],
        ),
        (
            "SELECT born, a.account_id FROM bank.client disp {}",
            "JOIN bank.account a ON a.client_id = disp.client_id",
            [(1970, 20), (1980, 10)],
        ),
        ("SELECT amount FROM bank.account a JOIN bank.loan l ON {}", "l.account_id = a.account_id", [(500,)]),
        ("SELECT amount FROM bank.account a, bank.loan l WHERE {}", "a.id = l.acc_id", [(500,)]),
        (
            "SELECT account_id FROM bank.account a WHERE EXISTS (SELECT FROM bank.loan l WHERE {})",
            "l.account_id = a.account_id",
            [(10,)],
        ),
        ("SELECT pages FROM bank.statement s JOIN bank.line l ON {}", "l.statement_id = s.id", [(4,)]),
        (
            "SELECT born, a.account_id FROM bank.client c JOIN bank.disp d ON d.client_id = c.client_id"
            " JOIN bank.account a ON {}",
            "c.account_id = a.account_id",
            [(1970, 20), (1980, 10)],
        ),
        ("SELECT nickname FROM bank.people p JOIN bank.visit v ON {}", "v.person_id = p.id", [("bo",)]),
    ],
)
def test_a_bad_join_gets_the_keys_path(bank, query, wrong, meant):
    way = re.search(r"follow the foreign keys: ([^,;]*)", advice(bank, query.format(wrong)))[1]

    assert rows(bank, query.format(way)) == meant


@pytest.mark.parametrize(
    ("query", "meant"),
    [
        ("SELECT born, role FROM bank.client", [(1970, "owner"), (1980, "user")]),
        ("SELECT born, amount FROM bank.client c", [(1980, 500)]),
        ("SELECT born, disp.role FROM bank.client", [(1970, "owner"), (1980, "user")]),
        ("SELECT room, nickname FROM bank.visit", [(7, "bo")]),
        ("SELECT room, subject FROM bank.visit", []),
    ],
)
def test_a_table_to_add_comes_with_its_join(bank, query, meant):
    way = re.search(r", with (JOIN [^,;]*)", advice(bank, query))[1]

    assert rows(bank, f"{query} {way}") == meant


def test_a_left_join_by_a_detour_keeps_an_anti_join_right(bank):
    query = "SELECT born FROM bank.client c {} WHERE amount IS NULL"
    way = re.search(
        r"foreign keys: ([^,]*)", advice(bank, query.format("LEFT JOIN bank.loan l ON l.id = c.client_id"))
    )[1]
    bank.psql("INSERT INTO bank.disp VALUES (2, 20, 'second')")
    try:
        assert rows(bank, query.format(way)) == [(1970,)]
    finally:
        bank.psql("DELETE FROM bank.disp WHERE role = 'second'")


def test_a_closed_key_is_not_replaced_by_another(bank):
    with bank.connect() as dba:
        dba.execute("SELECT guard.deny_column('llm_agent', 'bank.transfer', 'payer')")
        try:
            query = "SELECT 1 FROM bank.account a JOIN bank.transfer t ON t.sender = a.id"
            assert "foreign keys" not in advice(bank, query)
            dba.execute("SELECT guard.mask_column('llm_agent', 'bank.client', 'district_id', 'null')")
            query = "SELECT 1 FROM bank.client c JOIN bank.district d ON d.district_id = c.place"
            assert "foreign keys" not in advice(bank, query)
        finally:
            dba.execute("SELECT guard.clear_policy('llm_agent');" + POLICY)


def test_a_join_of_two_types_is_told_the_keys_too(bank):
    query = "SELECT amount FROM bank.account a JOIN bank.loan l ON {}"
    way = re.search(r"the foreign keys join those tables by (.*)", advice(bank, query.format("a.note = l.amount")))[1]

    assert rows(bank, query.format(way)) == [(500,)]


def test_a_from_clause_of_commas_gets_conditions(bank):
    assert advice(bank, "SELECT 1 FROM bank.client c, bank.account a WHERE a.client_id = c.client_id") == (
        "for a.client_id = c.client_id, follow the foreign keys: "
        "disp.client_id = c.client_id AND a.account_id = disp.account_id, with bank.disp added to FROM"
    )


def test_names_that_the_new_table_has_too_are_to_be_qualified(bank):
    assert advice(bank, "SELECT client_id, born, role FROM bank.client").endswith(", and then qualify client_id")


def test_the_path_is_found_behind_a_syntax_error(bank):
    query = "SELECT TOP 1 c.born FROM bank.client c LEFT JOIN bank.account a ON a.client_id = c.client_id"

    assert advice(bank, query).endswith(
        "LEFT JOIN (bank.disp JOIN bank.account a ON a.account_id = disp.account_id) ON disp.client_id = c.client_id"
    )


def test_a_wrong_key_is_mended_in_the_join_and_in_the_select_list(bank):
    query = "SELECT l.account_id FROM bank.account a JOIN bank.loan l ON l.account_id = a.account_id"

    assert advice(bank, query) == (
        "for l.account_id = a.account_id, follow the foreign keys: l.account = a.account_id; "
        "for l.account_id write l.account, a column of bank.loan"
    )


def test_two_keys_are_a_choice(bank):
    assert advice(bank, "SELECT 1 FROM bank.account a JOIN bank.transfer t ON t.account_id = a.account_id").endswith(
        "whichever is meant of t.payer = a.account_id or else t.payee = a.account_id"
    )


def test_a_path_through_a_shared_parent_says_so(bank):
    assert advice(bank, "SELECT room, subject FROM bank.visit").endswith("which can pair many rows with many")


@pytest.mark.parametrize(
    "query",
    [
        # A second client would be joined to the first, and the line to nothing.
        "SELECT 1 FROM bank.client c2, bank.client c JOIN bank.line l ON l.client_id = c.client_id",
        "SELECT 1 FROM bank.client c JOIN bank.line l ON l.client_id = c.client_id JOIN bank.client c2 ON true",
        "SELECT 1 FROM bank.client c JOIN bank.disp d ON d.client_id = c.client_id"
        " JOIN bank.line l ON l.client_id = c.client_id",
    ],
)
def test_no_column_is_offered_that_would_leave_a_table_unjoined(bank, query):
    assert " write " not in advice(bank, query)


def test_without_keys_the_column_of_a_table_on_the_same_side_is_offered(bank):
    query = (
        "SELECT 1 FROM bank.account a JOIN bank.disp d ON d.account_id = a.account_id"
        " JOIN bank.unrelated u ON a.client_id = u.client_id"
    )
    assert advice(bank, query) == "for a.client_id write d.client_id, a column of bank.disp"


@pytest.mark.parametrize(
    "rule",
    [
        "deny('llm_agent', 'bank.disp')",
        "deny_column('llm_agent', 'bank.disp', 'account_id')",
        "mask_column('llm_agent', 'bank.disp', 'account_id', 'null')",
    ],
)
def test_no_path_leads_through_what_is_denied_or_masked(bank, rule):
    with bank.connect() as dba:
        dba.execute(f"SELECT guard.{rule}")
        try:
            assert "disp." not in advice(bank, "SELECT 1 FROM bank.client c JOIN bank.loan l ON l.id = c.client_id")
        finally:
            dba.execute("SELECT guard.clear_policy('llm_agent');" + POLICY)


def test_a_costly_product_is_told_the_keys(bank):
    bank.psql("ALTER ROLE llm_agent SET guard.max_cost = 1000")
    try:
        fix = advice(
            bank, "SELECT max(born * amount) FROM bank.loan, bank.client, bank.disp WHERE account = account_id"
        )
    finally:
        bank.psql("ALTER ROLE llm_agent RESET guard.max_cost")

    assert set(re.search(r"by the foreign keys, (\S+) = (\S+)$", fix).groups()) == {
        "bank.disp.client_id",
        "bank.client.client_id",
    }
