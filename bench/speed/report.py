"""Prints figures with their spread, and judges them against a target."""

from collections.abc import Sequence
from statistics import median

# One value for each round. Values at the same place in two series were taken side by side.
Series = Sequence[float]


def ratios(values: Series, bases: Series) -> Series:
    return [value / base for value, base in zip(values, bases, strict=True)]


def differences(values: Series, bases: Series) -> Series:
    return [value - base for value, base in zip(values, bases, strict=True)]


def spread(values: Series, form: str = ",.0f") -> str:
    return f"{median(values):{form}} [{min(values):{form}}, {max(values):{form}}]"


def heading(text: str) -> None:
    print(f"\n{text}")


def line(label: str, *cells: str) -> None:
    print(f"  {label:<32}{''.join(f'{cell:<35} ' for cell in cells)}".rstrip())


def target(label: str, values: Series, form: str, *, at_most: float | None = None, at_least: float = 0) -> None:
    """The median decides. A verdict that some round contradicts says so."""

    def meets(value: float) -> bool:
        return value >= at_least if at_most is None else value <= at_most

    verdict = "met" if meets(median(values)) else "MISSED"
    if len({meets(value) for value in values}) > 1:
        verdict += ", but the rounds disagree"
    bound = f"at least {at_least:{form}}" if at_most is None else f"at most {at_most:{form}}"
    print(f"  => {label}: {spread(values, form)}, {bound}: {verdict}")
