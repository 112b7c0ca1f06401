"""The words that speak for a total or a balance. They are evidence, and never enough by themselves."""

import re
import unicodedata
from enum import IntFlag

import numpy as np
from numpy.typing import NDArray


class Label(IntFlag):
    MENTION = 1  # As in "North Total", but also in "Total Recall".
    BARE = 2  # The cell says nothing else.
    BALANCE = 4


_TOTAL = r"(?:sub ?|zwischen|gesamt)?(?:tota(?:ls?|is|les?|al)|sum|summe|summa|suma|somme|soma(?:torio)?|gesamt|razem)"
_BALANCE = "balance|saldo|sdo"
_FIGURE = r"average|avg|mean|m[eé]dian?a?|m([ií]n|[aá]x)(imum|im[oa])?|count|contagem|desvio padr[aã]o|std\W*dev"
STATISTIC = re.compile(rf"({_FIGURE})( geral)?\W*", re.I)
# A row that may stand for the others, though it need not be their sum.
SUMMARY = re.compile(rf"^(all|overall|tod[oa]s|geral|world)\b|\b({_FIGURE}|total|deviation)\b", re.I)
_PLAIN = (
    "grand|sub|overall|net|all|geral|general|final|parcial|valor|resultado|opening|closing|previous|beginning|starting"
    r"|ending|current|initial|brought|carried|forward|[bc] f|anterior|inicial|atual|do dia|disponivel"
    r"|em|on|at|as of|\d+"
)
_PART = "of which|d[oa]s quais"
_MENTION = re.compile(rf"^(?:(?:{_PLAIN}) )*(?:{_TOTAL}|{_BALANCE}|{_PART})\b|\b(?:{_TOTAL}|{_BALANCE})$")
_BARE = re.compile(
    rf"(?:(?:{_PLAIN}) )*(?:{_TOTAL}|{_BALANCE}|insgesamt|ogolem|итого|всего|合計|合计|总计)(?: (?:{_PLAIN}))*"
)
_STEMS = "tota|sum|som|gesamt|razem|balance|saldo|sdo|ofwhich|squais|ogó|итого|всего|計|计"


def label_of(text: str) -> Label:
    if len(text) > 120:
        return Label(0)
    letters = unicodedata.normalize("NFKD", re.sub(r"\(.*\)|<.*>", "", text.lower().replace("ł", "l")))
    words = re.findall(r"[^\W_]+", re.sub("[\u0300-\u036f]", "", letters))
    phrase = ("" if all(len(word) == 1 for word in words) else " ").join(words)
    label = Label.BARE if _BARE.fullmatch(phrase) else Label.MENTION if _MENTION.search(phrase) else Label(0)
    return label | Label.BALANCE if label and re.search(_BALANCE, phrase) else label


def labels_of(texts: list[str]) -> NDArray[np.uint8]:
    """The same for many texts, of which few have a label."""
    squeezed = "\0".join(texts).lower().replace(" ", "")
    stems = [stem for stem in _STEMS.split("|") if stem in squeezed]
    labels = np.zeros(len(texts), np.uint8)
    parts = squeezed.split("\0") if stems else []
    for at in {at for stem in stems for at, part in enumerate(parts) if stem in part}:
        labels[at] = label_of(texts[at])
    return labels
