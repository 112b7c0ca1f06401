"""How a Python script is started, and what its report means."""

import os
import site
import sys
from pathlib import Path

from pgguard.code.extras import fix_for_import_error
from pgguard.code.policy import Policy
from pgguard.code.sandbox import exceeded
from pgguard.code.sandbox.bubblewrap import IsolationUnavailable
from pgguard.code.sandbox.mounts import Mounts
from pgguard.code.sandbox.result_decoding import decode_result
from pgguard.code.sandbox.supervisor import Run, describe_status, one_line
from pgguard.outcome import Problem

_PLAIN = "set result to a number, text, list, dict, Series or DataFrame"


def prepare(mounts: Mounts, code: str, policy: Policy, report: int) -> list[str]:
    interpreter = os.path.realpath(sys.executable)
    standard_library = Path(os.path.realpath(Path(os.__file__).parent))
    known = [*site.getsitepackages(), site.getusersitepackages()]
    packages = [os.path.realpath(folder) for folder in sys.path if folder in known]

    libraries = standard_library.parent
    # conda keeps its own copy of every shared library there.
    is_conda = Path(sys.base_prefix, "conda-meta").is_dir()
    mounts.bind(interpreter)
    for path in [libraries] if is_conda else [standard_library, *libraries.glob("libpython3*.so.*")]:
        mounts.bind(path)
    if (unused := standard_library / "site-packages").is_dir() and str(unused) not in packages:
        mounts.hide(str(unused))
    for folder in packages:
        mounts.bind(folder)

    mounts.add_text("/run/script", code)
    mounts.add_text("/run/main.py", Path(__file__).with_name("python_main.py").read_text(encoding="utf-8"))
    # Without site, no .pth file runs or adds a path.
    options = ["-I", "-S", "-B", "-u", "-X", "utf8"]
    return [interpreter, *options, "/run/main.py", str(report), str(policy.limits.output), *packages]


def interpret(run: Run, policy: Policy) -> tuple[list[Problem], list[object]]:
    """The problems, and the result if there is one. python_main.py describes the report."""
    if not run.report:
        raise IsolationUnavailable(
            f"{sys.executable} does not start in the sandbox ({one_line(run.stderr)}): "
            "use a Python that every user may read and that needs no LD_LIBRARY_PATH"
        )
    kind, _, rest = run.report.removeprefix(b"started\n").partition(b"\n")
    limits = policy.limits
    match kind:
        case b"result" if len(rest) <= limits.output:
            try:
                return [], [decode_result(rest)]
            except ValueError as error:
                return [Problem("result_not_plain", f"the result is not plain: {one_line(str(error))}", _PLAIN)], []
        case b"no result":
            return [], []
        case b"not plain":
            problem = Problem("result_not_plain", f"the result holds {one_line(rest.decode(errors='replace'))}", _PLAIN)
        case b"result" | b"too large":
            problem = exceeded.output(limits, "the result")
        case b"memory":
            problem = exceeded.memory(limits)
        case b"disk":
            problem = exceeded.disk(limits, "its folders")
        case b"error":
            digits, _, text = rest.partition(b"\n")
            line = int(digits[:9]) if digits.isdigit() else 0
            message = one_line(text.decode(errors="replace"))
            fix = exceeded.NO_NETWORK_FIX if message == exceeded.NO_NETWORK else fix_for_import_error(message)
            problem = Problem("runtime_error", message, fix, line=line or None)
        case _:
            problem = Problem("runtime_error", f"the script {describe_status(run.status)} before it was done")
    return [problem], []
