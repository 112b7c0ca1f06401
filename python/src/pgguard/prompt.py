"""The prompt for a question about a database."""

from pgguard.loop import Message

INSTRUCTIONS = (
    "You answer questions about a PostgreSQL database by writing one SQL query. "
    "Reply with only the query, in a ```sql block. These are the relations and the rules:"
)


def sql_messages(description: str, question: str) -> list[Message]:
    """`description` is what guard.describe() returns."""
    return [{"role": "system", "content": f"{INSTRUCTIONS}\n\n{description}"}, {"role": "user", "content": question}]
