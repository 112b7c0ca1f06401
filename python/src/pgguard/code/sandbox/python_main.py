"""Runs inside the sandbox: executes the script and writes a report, which the parent does not trust.

The report is the line "started", a line with its kind, and the rest. A result is JSON in which each object has one
key, the name of a type. Every import here delays every run, so a type is looked for only if its module is loaded.
"""

# pathlib is slow to import.
# ruff: noqa: PTH123

from __future__ import annotations

import _signal  # type: ignore[import-not-found]
import errno
import os
import site
import sys
from _json import encode_basestring
from io import BytesIO

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable
    from typing import Any

SCRIPT = "/run/script"
MAX_DEPTH = 50
# The assistant imports this, since this file can import nothing of the package.
PICTURES = (".png", ".jpg", ".jpeg", ".svg", ".pdf")


class NotPlain(Exception):
    pass


class TooLarge(Exception):
    pass


def is_a(value: object, module: str, *names: str) -> bool:
    return module in sys.modules and isinstance(value, tuple(getattr(sys.modules[module], name) for name in names))


class Encoder:
    """Gives up as soon as the text must be larger than `room`."""

    def __init__(self, room: int) -> None:
        self.room = room

    def encode(self, value: Any, depth: int = 0) -> str:
        if depth > MAX_DEPTH:
            raise NotPlain(f"itself, or more than {MAX_DEPTH} levels")
        text = self.scalar(value)
        self.room -= 1 if text is None else len(text)
        if self.room < 0:
            raise TooLarge
        return text or self.container(value, depth + 1)

    def scalar(self, value: Any) -> str | None:
        if value is None or is_a(value, "pandas._libs", "NaTType") or is_a(value, "pandas._libs.missing", "NAType"):
            return "null"
        if isinstance(value, str):
            return encode_basestring(value)
        if isinstance(value, bool):
            return "true" if value else "false"
        if isinstance(value, int):
            return int.__repr__(value) if value.bit_length() <= 64 else tagged("int", hex(value))
        if isinstance(value, float):
            return float.__repr__(value) if abs(value) < float("inf") else tagged("float", float.__repr__(value))
        if isinstance(value, bytes | bytearray):
            return tagged("bytes", value.hex())
        if is_a(value, "numpy", "generic"):
            return self.scalar(from_numpy(value))
        if is_a(value, "decimal", "Decimal"):
            return tagged("decimal", str(value))
        for name in "datetime", "date", "time":
            if is_a(value, "datetime", name):
                return tagged(name, value.isoformat())
        if is_a(value, "datetime", "timedelta"):
            return tagged("timedelta", f"{value.days} {value.seconds} {value.microseconds}")
        if is_a(value, "pandas", "Period", "Interval") or is_a(value, "fractions", "Fraction"):
            return encode_basestring(str(value))
        if is_a(value, "numpy", "dtype") or is_a(value, "pandas.api.extensions", "ExtensionDtype"):
            return encode_basestring(str(value))
        # save_charts() returns the picture.
        return "null" if is_a(value, "matplotlib.artist", "Artist") and has_saved_a_picture() else None

    def container(self, value: Any, depth: int) -> str:
        if is_a(value, "pandas", "DataFrame", "Series"):
            return self.table(value, depth)
        if isinstance(value, dict):
            return '{"dict":' + self.array((part for pair in value.items() for part in pair), depth) + "}"
        for kind in tuple, set, frozenset:
            if isinstance(value, kind):
                return f'{{"{kind.__name__}":{self.array(value, depth)}}}'
        if is_a(value, "numpy", "ndarray"):
            array = sys.modules["numpy"].asarray(value)
            if is_a(value, "numpy.ma", "MaskedArray"):
                return self.encode(value.tolist(), depth)
            return self.array(array, depth) if array.ndim else self.encode(array[()], depth)
        if (
            isinstance(value, (list, range, type({}.keys()), type({}.values()), type({}.items())))
            or is_a(value, "collections", "deque")
            or is_a(value, "pandas", "Index")
            or is_a(value, "pandas.api.extensions", "ExtensionArray")
        ):
            return self.array(value, depth)
        raise NotPlain(f"a value of type {type(value).__name__}")

    def array(self, items: Iterable[Any], depth: int) -> str:
        return "[" + ",".join([self.encode(item, depth) for item in items]) + "]"

    def table(self, value: Any, depth: int) -> str:
        """Column by column, so that each keeps its type."""
        is_series = value.ndim == 1
        frame = value.to_frame("value" if value.name is None else value.name) if is_series else value
        index, columns = frame.index, []
        if has_meaningful_index(value):
            for level, name in enumerate(index.names):
                unnamed = "index" if index.nlevels == 1 else f"level_{level}"
                columns.append((unnamed if name is None else name, index.get_level_values(level)))
        columns += frame.items()

        encoded = []
        for label, cells in columns:
            name = "_".join(filter(None, map(str, label))) if isinstance(label, tuple) else str(label)
            source = cells.to_numpy() if cells.dtype == "float32" else cells
            values = self.array((None if gap else cell for cell, gap in zip(source, cells.isna(), strict=True)), depth)
            encoded.append(f"[{encode_basestring(name)},{encode_basestring(str(cells.dtype))},{values}]")
        return '{"frame":[' + ",".join(encoded) + "]}"


def has_meaningful_index(table: Any) -> bool:
    """Unnamed integers are taken for row numbers, except in a Series that is no column of a table."""
    index = table.index
    if index.nlevels > 1 or index.name is not None:
        return True
    if index.empty or index.equals(sys.modules["pandas"].RangeIndex(len(index))):
        return False
    return index.dtype.kind not in "iu" or (table.ndim == 1 and table.name is None)


def tagged(kind: str, text: str) -> str:
    return f'{{"{kind}":"{text}"}}'


def from_numpy(value: Any) -> object:
    if value.dtype.kind == "f":
        # By its shortest text, so that a float32 of 0.1 stays 0.1.
        return float(str(value))
    if value.dtype.kind in "mM" and value.dtype.name.endswith(("[ns]", "[ps]", "[fs]", "[as]")):
        value = value.astype(f"{value.dtype.kind}8[us]")
    if value.dtype.kind == "c":
        raise NotPlain("a value of type complex")
    return value.item()


def lacked_network(error: BaseException | None) -> bool:
    """Libraries wrap the socket's error in their own."""
    for _ in range(MAX_DEPTH):
        if is_a(error, "socket", "gaierror") or (isinstance(error, OSError) and error.errno == errno.ENETUNREACH):
            return True
        error = error and error.__context__
    return False


def prepare_matplotlib(shown: list[bytes]) -> None:
    """Makes show() keep a picture of each figure and close it, as closing its window would."""
    import logging
    import warnings

    # It repeats for every label that it has only its own fonts.
    warnings.filterwarnings("ignore", "Glyph|Matplotlib currently does not support")
    logging.getLogger("matplotlib.font_manager").setLevel(logging.ERROR)
    from matplotlib import pyplot

    last_shown = None

    def show(*_: object, **__: object) -> None:
        nonlocal last_shown
        if pyplot.get_fignums():
            last_shown = pyplot.gcf()
        if not has_saved_a_picture():
            shown.extend(pictures_of(map(pyplot.figure, pyplot.get_fignums())))
        pyplot.close("all")

    def savefig(*arguments: Any, **keywords: Any) -> None:
        """Many scripts show a chart and then save it, which would give a blank picture."""
        figure = last_shown if last_shown and not pyplot.get_fignums() else pyplot.gcf()
        if last_shown not in (None, figure) and is_blank(figure):
            raise RuntimeError("the figure is empty, as show() closed the last one; call savefig() before show()")
        figure.savefig(*arguments, **keywords)

    pyplot.show, pyplot.savefig = show, savefig


def is_blank(figure: Any) -> bool:
    return not any(axes.has_data() or axes.tables or axes.texts for axes in figure.axes)


def has_saved_a_picture() -> bool:
    return any(name.lower().endswith(PICTURES) for _, _, files in os.walk("/out") for name in files)


def pictures_of(figures: Iterable[Any]) -> list[bytes]:
    pictures = []
    for figure in filter(lambda each: each.axes, figures):
        figure.savefig(picture := BytesIO(), format="png", bbox_inches="tight")
        pictures.append(picture.getvalue())
    return pictures


def save_charts(names: dict[str, Any], shown: list[bytes]) -> None:
    """A chart that the script only showed, or left as its result, would be lost."""
    figures = []
    if is_a(names.get("result"), "matplotlib.artist", "Artist"):
        figure, names["result"] = names["result"].figure, None
        # After show(), gcf() and gca() give a new and empty figure.
        if not shown or not is_blank(figure):
            figures, shown = [figure], []
    elif pyplot := sys.modules.get("matplotlib.pyplot"):
        figures = [*map(pyplot.figure, pyplot.get_fignums())]
    if (shown or figures) and not has_saved_a_picture():
        for number, picture in enumerate([*shown, *pictures_of(figures)], 1):
            with open(f"/out/chart{number if number > 1 else ''}.png", "wb") as file:
                file.write(picture)


def describe(error: BaseException) -> str:
    if isinstance(error, MemoryError) or (isinstance(error, OSError) and error.errno == errno.ENOMEM):
        return "memory\n"
    if isinstance(error, OSError) and error.errno in (errno.ENOSPC, errno.EFBIG):
        return "disk\n"
    line, text, trace = 0, str(error), error.__traceback__
    while trace:
        if trace.tb_frame.f_code.co_filename == SCRIPT:
            line = trace.tb_lineno
        trace = trace.tb_next
    if isinstance(error, SyntaxError) and error.filename == SCRIPT:
        line, text = error.lineno or 0, error.msg
    if lacked_network(error):
        return f"error\n{line}\nthere is no network"
    return f"error\n{line}\n{type(error).__name__}{': ' if text else ''}{text[:1000]}"


def run(room: int) -> str:
    script = sys.modules["__main__"] = type(sys)("__main__")
    try:
        with open(SCRIPT, encoding="utf-8-sig") as file:
            code = compile(file.read(), SCRIPT, "exec", dont_inherit=True)
        shown: list[bytes] = []
        if any(name.startswith("matplotlib") for name in code.co_names):
            prepare_matplotlib(shown)
        try:
            exec(code, vars(script))
        except SystemExit as stop:
            if stop.code not in (None, 0):
                raise
        save_charts(vars(script), shown)
        return f"result\n{Encoder(room).encode(script.result)}" if "result" in vars(script) else "no result\n"
    except NotPlain as error:
        return f"not plain\n{str(error)[:1000]}"
    except TooLarge:
        return "too large\n"
    except BaseException as error:
        return describe(error)


def main() -> None:
    report, room, pid = int(sys.argv[1]), int(sys.argv[2]), os.getpid()
    os.write(report, b"started\n")
    sys.path += sys.argv[3:]
    sys.argv = [SCRIPT]
    site.setquit()
    os.environ.clear()
    os.environ.update(OPENBLAS_NUM_THREADS="1", OMP_NUM_THREADS="1", MPLBACKEND="agg", MPLCONFIGDIR="/tmp/matplotlib")
    # Python ignores SIGXFSZ, which would let a script pass over a file that is too large.
    _signal.signal(_signal.SIGXFSZ, _signal.SIG_DFL)

    text = run(room)
    # A fork of the script ends up here too.
    if os.getpid() == pid:
        with open(report, "wb") as file:
            file.write(text.encode(errors="replace"))


if __name__ == "__main__":
    main()
