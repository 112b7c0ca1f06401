"""The prompts for a question about a database, and about spreadsheets."""

from pgguard.loop import Message

_SQL = (
    "You answer questions about a PostgreSQL database by writing one SQL query. "
    "Reply with only the query, in a ```sql block. These are the relations and the rules:"
)
_PYTHON = (
    "You answer questions about spreadsheets by writing one Python script. "
    "Reply with only the script, in a ```python block."
)


def sql_messages(description: str, question: str) -> list[Message]:
    """`description` is what guard.describe() returns."""
    return _messages(_SQL, description, question)


def python_messages(description: str, question: str) -> list[Message]:
    """`description` is what Assistant.describe() returns."""
    return _messages(_PYTHON, description, question)


def _messages(instructions: str, description: str, question: str) -> list[Message]:
    return [{"role": "system", "content": f"{instructions}\n\n{description}"}, {"role": "user", "content": question}]
