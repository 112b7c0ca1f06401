"""What a model is told about the tools, whichever framework offers them."""

DESCRIBE = (
    "List the tables and columns that you may read, and the rules that a query must follow. Call this first, and in "
    "place of SELECT guard.describe()."
)
PATTERN = "Only the tables that match, such as shop.* or shop.orders, or any of a list. Leave it out to see them all."
SAMPLE_VALUES = (
    "Also show the values of columns that have few, and the range of dates. Use it before you filter on a name or "
    "a code, since a wrong spelling silently matches nothing."
)
DESCRIBE_FEWER = " Use search, or describe fewer tables with a pattern."
SEARCH = (
    "Find the tables and columns whose names or comments match some words. Use it when there are many tables, and in "
    "place of SELECT guard.search()."
)
WORDS = "A few words for what you need, such as: overdue invoice amount"
VALIDATE = (
    "Check a PostgreSQL SELECT without running it: its problems with their fixes, or else its columns and estimated "
    "size. It costs no attempt."
)
QUERY = (
    "Run one read-only PostgreSQL SELECT and return its rows. A refusal says what to change and how many attempts "
    "are left. When it is final, or says that rewriting will not help, stop and tell the user."
)
SQL = "One SELECT statement, with a LIMIT."
BAD_LOOKUP = "Correct it and call the tool again. That costs no attempt."
DATABASE_INSTRUCTIONS = (
    "These tools read a PostgreSQL database, and cannot change it. Find the tables with search or describe, and read "
    "their columns and the rules with describe before you write SQL. Before you filter on a name or a code, ask "
    "describe for sample_values. A failed query costs one of very few attempts, while search, describe and validate "
    "cost none, so validate a query that you doubt. Apply every fix of a refusal at once. When a refusal is final, "
    "stop and tell the user. If a result says that it is incomplete or masked, tell the user that too."
)

FILE_INSTRUCTIONS = (
    "To answer from the files, call describe_files, and then python with one whole script. A failed script may be "
    "repaired once. When a refusal is final, stop and tell the user."
)
DESCRIBE_FILES = "Show the spreadsheets, how to read each, and the rules that a script must follow. Call this first."
PYTHON = (
    "Run one Python script on the files, with no network, and return its `result` and any chart. A refusal says what "
    "to change. When it is final, stop and tell the user."
)
CODE = "A whole script. Nothing is kept from one call to the next."
