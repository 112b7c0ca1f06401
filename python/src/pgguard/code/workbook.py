"""Reads an xlsx workbook's sheets. The library runs in the sandbox, as a small file can unpack to any size."""

import zipfile
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, cast

from pgguard.code.csv_records import MAX_COLUMNS
from pgguard.code.isolation import run_isolated
from pgguard.code.policy import MB, Policy
from pgguard.code.read_options import UnreadableCsv, require_size

_SIGNATURE = b"PK\x03\x04"


def is_workbook(path: Path) -> bool:
    with path.open("rb") as file:
        return file.read(len(_SIGNATURE)) == _SIGNATURE


def read_sheets(path: Path, wanted: Sequence[str], decimal: str, policy: Policy) -> dict[str, tuple[bytes, list[str]]]:
    """Each as CSV with its notes, by its title. Without `wanted`, the only sheet that shows any cells."""
    try:
        with zipfile.ZipFile(path) as archive:
            size = sum(member.file_size for member in archive.infolist() if member.filename.endswith(".xml"))
    except (zipfile.BadZipFile, NotImplementedError, ValueError) as error:
        raise UnreadableCsv(f"the workbook is damaged ({error}); save it again as xlsx or CSV") from None
    require_size("the unpacked workbook", size, policy.limits)

    # openpyxl reads a few megabytes in a second.
    seconds = max(policy.limits.timeout, 30) + size / MB
    limits = replace(policy.limits, timeout=seconds, cpu=seconds, disk=policy.limits.largest_input, output=MB)
    script = Path(__file__).with_name("sandbox").joinpath("workbook_main.py").read_text(encoding="utf-8")
    script += f"\nresult = convert('/data/book', {list(wanted)!r}, {MAX_COLUMNS}, {decimal!r})"
    run = run_isolated("python", script, {"book": path}, replace(policy, limits=limits))
    for problem in run.problems:
        cause = problem.message.replace("the script", "reading it")
        if problem.rule == "memory_exceeded":
            raise UnreadableCsv(f"{cause}; raise limits.memory in the policy, or save the sheet as CSV")
        raise UnreadableCsv(f"the file is no xlsx workbook that can be read ({cause}); save the sheet as CSV")
    report = cast("dict[str, Any]", run.result)
    if "refusal" in report:
        raise UnreadableCsv(report["refusal"])
    return {title: (run.files[str(at)], notes) for at, (title, notes) in enumerate(report["sheets"])}
