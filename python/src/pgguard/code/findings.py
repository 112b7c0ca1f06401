"""What the Python and the shell check share: their list of problems, and what no parser should be given."""

from pgguard.code.policy import Policy
from pgguard.decoding import NOT_TEXT
from pgguard.escapes import blank_unprintable
from pgguard.outcome import Problem

_LONGEST_NAME = 120


def shortened(text: str) -> str:
    """Fit for one line of a message."""
    text = blank_unprintable(text[: _LONGEST_NAME + 1])
    return text if len(text) <= _LONGEST_NAME else text[:_LONGEST_NAME] + "..."


class Findings:
    def __init__(self) -> None:
        self._problems: list[Problem] = []

    def add(self, rule: str, line: int, name: str | None, complaint: str, fix: str) -> None:
        """The complaint continues a sentence that begins with the name."""
        name = None if name is None else shortened(name)
        message = complaint if name is None else f'"{name}" {complaint}'
        self._problems.append(Problem(rule, message, fix, object=name, line=line))

    def in_order(self) -> list[Problem]:
        return sorted(dict.fromkeys(self._problems), key=lambda problem: problem.line or 0)


def unreadable(code: str, policy: Policy) -> list[Problem]:
    size, limit = len(code.encode(errors="replace")), policy.limits.code
    if size > limit:
        message = f"the script has {size} bytes, and the limit is {limit}"
        fix = "write a shorter script that reads its data from the inputs"
        return [Problem("code_too_large", message, fix, line=1, limit=limit, actual=size)]
    if found := NOT_TEXT.search(code):
        message = f"the script holds U+{ord(found[0]):04X}, which is not text"
        return [Problem("syntax_error", message, "remove it", line=code.count("\n", 0, found.start()) + 1)]
    return []
