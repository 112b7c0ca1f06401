"""Parts a model's answer from the reasoning that some servers leave in front of it."""

import re

_THOUGHT = r"(?:\w+:)?(?:think(?:ing)?|thoughts?|reason(?:ing)?|reflection|analysis|scratch_?pad|draft|\w*monologue)"
_ANSWER = r"(?:answer|final(?:_answer)?|response|solution)"

# What opens the reasoning, and what ends it. A chat template may put the opening in the prompt, where it is not seen.
_REASONING_MARKS = [
    (rf"<{_THOUGHT}(?:\s[^<>]*)?>", rf"</{_THOUGHT}\s*>"),
    (r"\[THINK\]", r"\[/THINK\]"),
    (r"◁think▷", r"◁/think▷"),
    (rf"<\|(?:begin_of|start)_{_THOUGHT}\|>", rf"<\|end(?:_of)?_{_THOUGHT}\|>"),
    (r"<\|channel\|>analysis", r"<\|channel\|>final<\|message\|>|(?<![a-z_])assistantfinal"),
    (r"<\|channel>thought", r"<channel\|>"),
]
# The same for the answer, whose opening ends any reasoning too.
_ANSWER_MARKS = [
    (rf"<{_ANSWER}>", rf"</{_ANSWER}>"),
    (rf"<\|(?:begin_of|start)_{_ANSWER}\|>", rf"<\|end(?:_of)?_{_ANSWER}\|>|<\|return\|>|<\|end\|>"),
    (r"\[BEGIN FINAL RESPONSE\]", r"\[END FINAL RESPONSE\]"),
]


def _any_of(patterns: list[str]) -> re.Pattern[str]:
    return re.compile("|".join(patterns), re.IGNORECASE)


_REASONING_START = _any_of([start for start, _ in _REASONING_MARKS])
_ANSWER_START = _any_of([end for _, end in _REASONING_MARKS] + [start for start, _ in _ANSWER_MARKS])
_ANSWER_END = _any_of([rf"(?:{end})\s*\Z" for _, end in _ANSWER_MARKS])
_APOSTROPHE = re.compile(r"(?<=\w)'(?=(?:s|t|d|m|ll|re|ve)\b)")


def _is_quoted(mark: re.Match[str], is_code: bool) -> bool:
    """Whether the mark stands in a string, as in LIKE '%</think>%'. In prose, a quotation ends with its line."""
    before, after = mark.string[: mark.start()], mark.string[mark.end() :]
    if before.count("```") % 2:
        before = before.rpartition("```")[2]
    elif not is_code or "```" in before:
        before, after = before.rpartition("\n")[2], after.partition("\n")[0]
    before, after = _APOSTROPHE.sub("", before), _APOSTROPHE.sub("", after.partition("```")[0])
    return any(before.count(quote) % 2 and after.count(quote) % 2 for quote in "'\"")


def after_reasoning(reply: str, is_code: bool) -> str | None:
    """The answer, or None if the reply ends with its reasoning. `is_code` tells that it begins with unfenced code."""
    starts = reversed(list(_ANSWER_START.finditer(reply)))
    start = next((mark for mark in starts if not _is_quoted(mark, is_code)), None)
    if any(not _is_quoted(mark, is_code) for mark in _REASONING_START.finditer(reply, start.end() if start else 0)):
        return None
    return (_ANSWER_END.sub("", reply[start.end() :]).strip() or None) if start else reply
