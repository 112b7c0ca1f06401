"""The words that speak for a total or a balance. They are evidence, and never enough by themselves."""

import re
import unicodedata

import numpy as np
from numpy.typing import NDArray

# A mention is as in "North Total", but also in "Total Recall". A bare label says nothing else.
MENTION, BARE, BALANCE = 1, 2, 4
_SALDO = "balance|saldo|sdo"
_SUM = "tota(?:ls?|is|les?|al)|sum|summe|summ?a|somme|soma(?:torio)?|gesamt|razem"
_TOTAL = rf"(?:(?:sub ?|zwischen|gesamt)?(?:{_SUM})|{_SALDO})"
_PLAIN = (
    "(?:grand|sub|overall|net|all|geral|general|final|parcial|valor|resultado|opening|closing|previous|beginning"
    r"|starting|ending|current|initial|brought|carried|forward|[bc] f|anterior|inicial|atual|do dia|disponivel"
    r"|em|on|at|as of|\d+)"
)
_MENTIONS = re.compile(rf"^(?:{_PLAIN} )*(?:{_TOTAL}|of which|d[oa]s quais)\b|\b{_TOTAL}$")
_BARE_LABELS = re.compile(rf"(?:{_PLAIN} )*(?:{_TOTAL}|insgesamt|ogolem|итого|всего|合計|合计|总计)(?: {_PLAIN})*")
_STEMS = "tota|sum|som|gesamt|razem|balance|saldo|sdo|ofwhich|squais|ogó|итого|всего|計|计"


def label_of(text: str) -> int:
    if len(text) > 120:
        return 0
    letters = unicodedata.normalize("NFKD", re.sub(r"\(.*\)|<.*>", "", text.lower().replace("ł", "l")))
    words = re.findall(r"[^\W_]+", re.sub("[\u0300-\u036f]", "", letters))
    phrase = ("" if all(len(word) == 1 for word in words) else " ").join(words)
    label = BARE if _BARE_LABELS.fullmatch(phrase) else MENTION if _MENTIONS.search(phrase) else 0
    return label | BALANCE if label and re.search(_SALDO, phrase) else label


def labels_of(texts: list[str]) -> NDArray[np.uint8]:
    """Few texts have a label, so their stems are sought first."""
    squeezed, labels = "\0".join(texts).lower().replace(" ", ""), np.zeros(len(texts), np.uint8)
    stems = [stem for stem in _STEMS.split("|") if stem in squeezed]
    parts = squeezed.split("\0") if stems else []
    for at in {at for stem in stems for at, part in enumerate(parts) if stem in part}:
        labels[at] = label_of(texts[at])
    return labels
