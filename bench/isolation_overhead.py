"""Prints the time that the check and the isolation add to a run by the bare interpreter."""

import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Literal

from pgguard.code.isolation import run_isolated
from pgguard.code.policy import Policy
from pgguard.code.python_check import check_python
from pgguard.code.shell_check import check_shell

Language = Literal["python", "shell"]

ROUNDS = 21
TARGET_MS = 50
SCRIPTS: dict[str, tuple[Language, str]] = {
    "plain Python": ("python", "result = len(open('/data/sales.csv').readlines())"),
    "pandas": ("python", "import pandas as pd\nresult = pd.read_csv('/data/sales.csv').groupby('shop').amount.sum()"),
    "shell": ("shell", "cut -d, -f1 /data/sales.csv | sort | uniq -c"),
}


def bare(language: Language, code: str, data: Path) -> float:
    start = time.perf_counter()
    command = [sys.executable if language == "python" else "bash", "-c", code.replace("/data/sales.csv", str(data))]
    # As in the sandbox. Starting BLAS's threads would slow the bare run alone.
    environment = {"PATH": "/usr/bin:/bin", "LC_ALL": "C.UTF-8", "OPENBLAS_NUM_THREADS": "1"}
    subprocess.run(command, check=True, capture_output=True, env=environment)
    return (time.perf_counter() - start) * 1000


def guarded(language: Language, code: str, data: Path) -> float:
    start = time.perf_counter()
    check, inputs = check_python if language == "python" else check_shell, {data.name: data}
    if problems := check(code, Policy(), inputs) or run_isolated(language, code, inputs, Policy()).problems:
        sys.exit(f"the script did not run: {problems[0]}")
    return (time.perf_counter() - start) * 1000


def main() -> None:
    """The two kinds of run alternate, so that a change of load falls on both."""
    print(f"Medians of {ROUNDS} pairs in ms, with pgguard already imported. The target is {TARGET_MS} ms added.")
    print(f"{'':14}{'bare':>8}{'guarded':>9}{'added':>8}")
    with tempfile.TemporaryDirectory() as folder:
        data = Path(folder, "sales.csv")
        data.write_text("shop,amount\n" + "".join(f"shop {n % 7},{n}\n" for n in range(1000)))
        for name, (language, code) in SCRIPTS.items():
            pairs = [(bare(language, code, data), guarded(language, code, data)) for _ in range(ROUNDS)]
            without, within = map(statistics.median, zip(*pairs, strict=True))
            added = statistics.median(second - first for first, second in pairs)
            print(f"{name:14}{without:8.1f}{within:9.1f}{added:8.1f}")


if __name__ == "__main__":
    main()
