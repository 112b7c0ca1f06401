"""What a model is told about the tools, whichever framework offers them."""

DESCRIBE = "List the tables and columns that you may read, and the rules that a query must follow. Call this first."
PATTERN = "Only the tables that match, such as shop.* or shop.orders. Leave it out to see them all."
QUERY = (
    "Run one read-only PostgreSQL SELECT and return its rows. A refusal says what to change and how many attempts "
    "are left. When it is final, or says that rewriting will not help, stop and tell the user."
)
SQL = "One SELECT statement, with a LIMIT."

DESCRIBE_FILES = "Show the CSV files, how to read each, and the rules that a script must follow. Call this first."
PYTHON = (
    "Run one Python script on the CSV files, with no network, and return its variable `result`. A refusal says what "
    "to change. When it is final, stop and tell the user."
)
CODE = "A whole script. Nothing is kept from one call to the next."
