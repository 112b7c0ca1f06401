"""Runs the code that the assistant gives its model for a CSV file, without a sandbox."""

import tempfile
from pathlib import Path
from typing import Any

from pgguard.code import Policy
from pgguard.code.csv_layout import CsvLayout, inspect_csv
from pgguard.code.python_check import check_python
from pgguard.code.read_options import ReadOptions


def _bytes(content: str | bytes) -> bytes:
    return content.encode() if isinstance(content, str) else content


def inspect(content: str | bytes, **options: Any) -> CsvLayout:
    return inspect_csv(_bytes(content), "t.csv", ReadOptions(**options))


def read(content: str | bytes, **options: Any) -> Any:
    layout = inspect(content, **options)
    inputs = {"t.csv": _bytes(content), **layout.copies}
    assert check_python(layout.read_code, Policy(), inputs) == []
    scope: dict[str, Any] = {}
    with tempfile.TemporaryDirectory() as folder:
        for name, data in inputs.items():
            Path(folder, name).write_bytes(data)
        exec(layout.read_code.replace("/data/", f"{folder}/", 1), scope)
    return scope["df"]
