"""Prints how long the assistant takes to inspect a CSV file, beside pandas.read_csv on the same file."""

import argparse
import random
import statistics
import tempfile
import time
from collections.abc import Callable, Iterator
from datetime import datetime, timedelta
from decimal import Decimal
from functools import partial
from pathlib import Path

import pandas as pd

from pgguard.code import Assistant, CodeResult

MB = 2**20
CITIES = ["São Paulo", "Belém", "Natal", "Recife", "Porto Alegre"]
HEADERS = {
    "sales": "id,at,city,customer,units,price",
    "total": "id,at,city,customer,units,price",
    "report": "id,at,city,customer,units,price",
    "quoted": "id,at,city,customer,units,price",
    "brazilian": "id;dia;cidade;qtd;valor",
    "money": "id;dia;cidade;qtd;valor",
    "distinct": "id,at,city,customer,units,price",
    "numbers": "a,b,c,d,e,f",
    "floats": "a,b,c,d,e,f",
    "survey": ",".join(f"q{number}" for number in range(100)),
    "wide": ",".join(f"v{number}" for number in range(500)),
    "subtotals": "id,city,price",
}


def brazilian(amount: float) -> str:
    return f"{amount:,.2f}".translate(str.maketrans(",.", ".,"))


def lines_of(kind: str) -> Iterator[str]:
    chance = random.Random(1)
    yield HEADERS[kind]
    for row in range(1, 10**9):
        at = datetime(2023, 1, 1) + timedelta(seconds=chance.randrange(60_000_000))
        city, units, price = chance.choice(CITIES), chance.randrange(1, 50), chance.randrange(1, 10**6) / 100
        if kind in ("numbers", "wide"):
            yield ",".join(f"{chance.uniform(-1000, 1000):.2f}" for _ in range(6 if kind == "numbers" else 500))
        elif kind == "subtotals":
            yield f"{row},{city},{price:.2f}\n{row},{city},{units}.00\n,Subtotal,{price + units:.2f}"
        elif kind == "floats":
            yield ",".join(str(chance.gauss(0, 1)) for _ in range(6))
        elif kind == "survey":
            yield ",".join(chance.choices("12345", k=100))
        elif kind in ("sales", "total", "report"):
            yield f"{row},{at.date()},{city},customer {chance.randrange(20_000)},{units},{price:.2f}"
        elif kind == "quoted":
            yield f'"{row}","{at.date()}","{city}","customer {chance.randrange(20_000)}","{units}","{price:.2f}"\r'
        elif kind == "distinct":
            yield f'{row},{at},{city},"{chance.getrandbits(64):x}, ltda",{units},{price:.2f}'
        else:
            yield f"{row};{at:%d/%m/%Y};{city};{units};{'R$ ' * (kind == 'money')}{brazilian(price)}"


def with_sums(sales: list[str], size: int) -> Iterator[str]:
    for start in range(0, len(sales), size):
        yield from (group := sales[start : start + size])
        units, prices = zip(*(line.split(",")[-2:] for line in group), strict=True)
        yield f",,Total,,{sum(map(int, units))},{sum(map(Decimal, prices))}"


def write(path: Path, kind: str, size: int) -> None:
    lines = []
    for line in lines_of(kind):
        if (size := size - len(line.encode()) - 1) < 0:
            break
        lines.append(line)
    if kind in ("total", "report"):
        lines[1:] = with_sums(lines[1:], len(lines) if kind == "total" else 20)
    path.write_bytes("\n".join([*lines, ""]).encode())


def seconds(job: Callable[[], object]) -> float:
    start = time.perf_counter()
    job()
    return time.perf_counter() - start


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--megabytes", type=int, default=30)
    parser.add_argument("--rounds", type=int, default=5)
    parser.add_argument("kinds", nargs="*", default=[*HEADERS])
    options = parser.parse_args()
    print(f"Medians of {options.rounds} alternating pairs on {options.megabytes} MB, in seconds.")
    print(f"{'':12}{'read_csv':>9}{'inspect':>9}{'ratio':>7}{'a script':>10}")
    for kind in options.kinds:
        with tempfile.TemporaryDirectory() as folder:
            write(path := Path(folder, "t.csv"), kind, options.megabytes * MB)
            plain = partial(pd.read_csv, path, sep=";" if kind in ("brazilian", "money") else ",")
            pairs = [(seconds(plain), seconds(partial(Assistant, [path]))) for _ in range(options.rounds)]
            assistant = Assistant([path])
            code = assistant.describe().split("```python\n")[1].split("```")[0] + "result = len(df)"
            start = time.perf_counter()
            outcome = assistant.run(code)
            run = f"{time.perf_counter() - start:.1f}" if isinstance(outcome, CodeResult) else outcome.problems[0].rule
        base, own = map(statistics.median, zip(*pairs, strict=True))
        print(f"{kind:12}{base:9.2f}{own:9.2f}{own / base:7.1f}{run:>10}")


if __name__ == "__main__":
    main()
