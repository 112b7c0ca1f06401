"""Which calls in a Python script open a file, and what they are given as its path."""

import ast

from pgguard.code.paths import UNKNOWN, PathJudge
from pgguard.code.python_names import Imported, Names, Text

_PATH_KEYWORDS = frozenset(
    [
        "buf",
        "excel_writer",
        "fid",
        "file",
        "filename",
        "filepath_or_buffer",
        "fname",
        "io",
        "path",
        "path_or_buf",
        "path_or_buffer",
    ]
)
_OPENERS = frozenset(["open", "FileIO", "ZipFile", "GzipFile", "TextFileReader"])
_READERS = frozenset(
    [
        "ExcelFile",
        "fromfile",
        "fromregex",
        "genfromtxt",
        "imread",
        "load",
        "loadmat",
        "loadtxt",
        "load_workbook",
        "memmap",
    ]
)
_LISTERS = frozenset(
    ["chdir", "exists", "getsize", "glob", "iglob", "isdir", "isfile", "listdir", "scandir", "stat", "walk"]
)
_WRITERS = frozenset(
    [
        "ExcelWriter",
        "HDFStore",
        "imsave",
        "makedirs",
        "mkdir",
        "remove",
        "rmdir",
        "rmtree",
        "save",
        "savetxt",
        "savez",
        "savez_compressed",
        "unlink",
    ]
)
_WRITING_METHODS = frozenset(
    [
        "savefig",
        "to_csv",
        "to_excel",
        "to_feather",
        "to_hdf",
        "to_html",
        "to_json",
        "to_latex",
        "to_markdown",
        "to_orc",
        "to_parquet",
        "to_pickle",
        "to_stata",
        "to_string",
        "to_xml",
        "tofile",
    ]
)
_READS_NO_PATH = ("read_clipboard", "read_gbq", "read_sql")
_PATH_METHODS = {
    **dict.fromkeys(["read_bytes", "read_text"], "read"),
    **dict.fromkeys(["exists", "glob", "is_dir", "is_file", "iterdir", "rglob", "stat"], "list"),
    **dict.fromkeys(["mkdir", "rmdir", "touch", "unlink", "write_bytes", "write_text"], "write"),
}


class FileCalls:
    def __init__(self, names: Names, judge: PathJudge) -> None:
        self._names = names
        self._judge = judge
        self._own_methods = {node.name for node in names.nodes if isinstance(node, ast.FunctionDef)}

    def check(self, call: ast.Call) -> None:
        if isinstance(call.func, ast.Attribute):
            owner, method = call.func.value, call.func.attr
            if any(isinstance(value, Text) and value.is_path for value in self._names.values(owner)):
                self._use(owner, self._mode(call, 0) if method == "open" else _PATH_METHODS.get(method))
            elif method in _WRITING_METHODS and method not in self._own_methods:
                self._use(_argument(call, 0, _PATH_KEYWORDS), "write")
            elif method in ("save", "dump", "write_text", "write_bytes"):
                self._judge.write_unknown_files()
        for function in self._names.values(call.func):
            if isinstance(function, Imported):
                self._use(_argument(call, 0, _PATH_KEYWORDS), self._access(function.name, call))

    def _access(self, function: str, call: ast.Call) -> str | None:
        module, _, name = function.rpartition(".")
        if name in _OPENERS:
            return self._mode(call, 1)
        if module == "builtins" and not self._names.star_imports:
            return None
        if name in _READERS or (name.startswith("read_") and not name.startswith(_READS_NO_PATH)):
            return "list" if name == "memmap" else "read"
        return "write" if name in _WRITERS else "list" if name in _LISTERS else None

    def _mode(self, call: ast.Call, index: int) -> str:
        mode = _argument(call, index, frozenset(["mode"]))
        modes = self._names.texts(mode) if mode else ["r"]
        if all(set(each) & set("wax+") for each in modes):
            return "write"
        if any(set(each) & {*"wax+", UNKNOWN} for each in modes):
            self._judge.write_unknown_files()
        return "read"

    def _use(self, path: ast.expr | None, access: str | None) -> None:
        if path is None or access is None:
            return
        for text in self._names.texts(path):
            if access == "write":
                self._judge.write(text, path.lineno)
            # Some readers take the document itself in place of a path.
            elif not text.lstrip().startswith(("{", "[", "<")):
                self._judge.read(text, path.lineno, must_exist=access == "read")


def _argument(call: ast.Call, index: int, keywords: frozenset[str]) -> ast.expr | None:
    if index < len(call.args):
        return call.args[index]
    return next((each.value for each in call.keywords if each.arg in keywords), None)
