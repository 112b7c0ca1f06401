"""Parts a model's answer from the reasoning that some servers leave in front of it."""

import re
from collections import deque
from collections.abc import Callable

_THOUGHT = (
    r"(?:\w+:)?(?:think(?:ing)?|thoughts?|reason(?:ing)?|reflection|analysis|scratch_?pad|draft|\w*monologue)"
    r"(?:[_-]process)?"
)
_ANSWER = r"(?:answer|final(?:_answer)?|response|solution)"

# What opens the reasoning, and what ends it. A chat template may put the opening in the prompt, where it is not seen.
_REASONING_MARKS = [
    (rf"<{_THOUGHT}(?:\s+\w+=[^<>]*|\s*)>", rf"</\s*{_THOUGHT}\s*>"),
    (r"\[THINK\]|\A\s*\[(?:THINKING|REASONING)\]", rf"\[/{_THOUGHT}\]"),
    (r"◁think▷", r"◁/think▷"),
    (rf"<\|(?:begin_of|start)_{_THOUGHT}\|>", rf"<[|\uff5c](?:/|end(?:[_▁]of)?[_▁]){_THOUGHT}[|\uff5c]>"),
    (r"<\|channel\|>analysis", r"<\|channel\|>final<\|message\|>|(?<![a-z_])assistantfinal"),
    (r"<\|channel>thought", r"<channel\|>"),
    (r"\AThinking\.\.\.", r"\.\.\.done thinking\."),
]
# The same for the answer, before which all is reasoning.
_ANSWER_MARKS = [
    (rf"<{_ANSWER}>", rf"</{_ANSWER}>"),
    (rf"<\|(?:begin_of|start)_{_ANSWER}\|>", rf"<\|end(?:_of)?_{_ANSWER}\|>|<\|return\|>|<\|end\|>"),
    (r"\[BEGIN FINAL RESPONSE\]", r"\[END FINAL RESPONSE\]"),
]


def _any_of(patterns: list[str]) -> re.Pattern[str]:
    return re.compile("|".join(patterns), re.IGNORECASE)


_REASONING_START = _any_of([start for start, _ in _REASONING_MARKS])
_REASONING_END = _any_of([end for _, end in _REASONING_MARKS])
_ANSWER_START = _any_of([start for start, _ in _ANSWER_MARKS])
_ANSWER_END = _any_of([rf"(?:{end})\s*\Z" for _, end in _ANSWER_MARKS])
# Each mark costs a pass over the text.
_MOST_MARKS = 100
_APOSTROPHE = re.compile(r"(?<=\w)'(?=(?:s|t|d|m|ll|re|ve)\b)")


def _is_quoted(mark: re.Match[str], is_code: bool) -> bool:
    """Whether the mark stands in a code block or a string, as in LIKE '%</think>%'.

    A draft's block may never be closed. In prose, a quotation ends with its line.
    """
    before, after = mark.string[: mark.start()], mark.string[mark.end() :]
    if before.count("```") % 2:
        if after.count("```") % 2 and not after.partition("```")[2][:1].isalpha():
            return True
        before = before.rpartition("```")[2]
    elif not is_code or "```" in before:
        before, after = before.rpartition("\n")[2], after.partition("\n")[0]
    before, after = _APOSTROPHE.sub("", before), _APOSTROPHE.sub("", after.partition("```")[0])
    return any(before.count(quote) % 2 and after.count(quote) % 2 for quote in ("'", '"', "`", "$$"))


def _last(pattern: re.Pattern[str], text: str, is_code: bool) -> re.Match[str] | None:
    """The last mark outside a string."""
    marks = deque(pattern.finditer(text), maxlen=_MOST_MARKS + 1)
    unquoted = next((mark for mark in reversed(marks) if not _is_quoted(mark, is_code)), None)
    return unquoted or (marks[0] if len(marks) > _MOST_MARKS else None)


def after_reasoning(reply: str, is_code: Callable[[str], object]) -> str | None:
    """The answer, or None if the reply ends with its reasoning. `is_code` tells if a text begins with unfenced code."""
    text = reply
    if end := _last(_REASONING_END, text, bool(is_code(text))):
        text = text[end.end() :]
    if _last(_REASONING_START, text, bool(is_code(text))):
        return None
    if start := _last(_ANSWER_START, text, bool(is_code(text))):
        text = text[start.end() :]
    return (_ANSWER_END.sub("", text).strip() or None) if end or start else reply
