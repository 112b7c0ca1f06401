"""Usage: run_tests.py REGRESSION_TEST...

Runs the regression tests and pytest against the installed guard, and totals the two.
"""

import re
import subprocess
import sys
import tempfile
from collections import Counter
from pathlib import Path
from xml.etree import ElementTree

CHECKOUT = Path(__file__).resolve().parent.parent

# pg_regress reports in TAP from PostgreSQL 16 on.
REGRESS_PASSED = re.compile(r"^(?:ok \d+|test \S+ +\.\.\. ok) ", re.MULTILINE)


def run_regression_tests(names: list[str]) -> Counter[str]:
    summary = CHECKOUT / "regression.out"
    summary.unlink(missing_ok=True)
    status = subprocess.call([CHECKOUT / "scripts" / "regress", *names])
    passed = len(REGRESS_PASSED.findall(summary.read_text())) if summary.exists() else 0

    differences = CHECKOUT / "regression.diffs"
    if status and differences.exists():
        print(differences.read_text(errors="replace"), flush=True)
    return Counter(passed=passed, failed=max(len(names) - passed, 1 if status else 0))


def outcome(case: ElementTree.Element) -> str:
    marks = {child.tag for child in case}
    if marks & {"failure", "error"}:
        return "failed"
    return "skipped" if "skipped" in marks else "passed"


def run_pytest() -> Counter[str]:
    with tempfile.TemporaryDirectory() as folder:
        report = Path(folder) / "report.xml"
        status = subprocess.call([sys.executable, "-m", "pytest", f"--junit-xml={report}"], cwd=CHECKOUT)
        counts = Counter(map(outcome, ElementTree.parse(report).iter("testcase")) if report.exists() else [])

    # A run that broke down is a failure even when no test says so.
    if status and not counts["failed"]:
        counts["failed"] = 1
    return counts


def main(names: list[str]) -> int:
    counts = run_regression_tests(names) + run_pytest()
    print(f"{counts['passed']} passed, {counts['failed']} failed")
    return 1 if counts["failed"] else 0


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
