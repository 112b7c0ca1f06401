"""How a shell script is started, and which exit statuses are errors.

A command that fails untested, anywhere in a pipeline, is an error. Two statuses are not: SIGPIPE, by which `head` ends
its source, and 1 without a complaint on stderr, by which grep, test and expr say "no".
"""

import re
import signal

from pgguard.code.policy import Policy
from pgguard.code.sandbox import exceeded
from pgguard.code.sandbox.bubblewrap import require_program
from pgguard.code.sandbox.mounts import Mounts, find_program
from pgguard.code.sandbox.supervisor import KILLED, Run, describe_status, limit_behind, one_line
from pgguard.outcome import Problem

_SCRIPT = "/run/script"
_HARMLESS = (0, KILLED + signal.SIGPIPE)

# A record is a line, whether the script meant to fail, and a pipeline's statuses. A loop writes its record once.
_PRELUDE = """
unset BASH_ENV
set {pipefail}o pipefail -o errtrace
declare -A __reported
__report() {{
    local meant=0
    [[ $- == *e* || $2 == false || $2 == exit || $2 == "exit "* ]] && meant=1
    local record="$1 $meant $3"
    [[ ${{__reported[$record]-}} ]] || echo "$record" >&{report}
    __reported[$record]=1
}}
trap '__report "$LINENO" "$BASH_COMMAND" "${{PIPESTATUS[*]}}"' ERR
trap '__report 0 "$BASH_COMMAND" $?' EXIT
"""
_ERREXIT = re.compile(r"\bset +(?:-[a-z]* +)?(?:-[a-z]*e|-o +errexit)")
_RECORD = re.compile(rb"^(\d{1,9}) ([01]) (\d{1,3}(?:\D\d{1,3})*)$", re.MULTILINE)


def prepare(mounts: Mounts, code: str, policy: Policy, report: int) -> list[str]:
    mounts.bind(require_program("bash", "bash"), "/usr/bin/bash")
    # xargs cannot run the builtins.
    helpers = {"echo", "printf"} if "xargs" in policy.binaries else set()
    for name in sorted((policy.binaries | helpers) - {"bash"}):
        if path := find_program(name):
            mounts.add_program(path, f"/usr/bin/{name}")
    mounts.arguments += ["--symlink", "usr/bin", "/bin", "--dev-bind", "/dev/zero", "/dev/zero"]
    mounts.add_text(_SCRIPT, code)
    # Under `set -e`, pipefail would stop a script that plain bash runs to its end.
    pipefail = "+" if _ERREXIT.search(code) else "-"
    mounts.add_text("/run/prelude", _PRELUDE.format(report=report, pipefail=pipefail))
    start = f"PATH=/usr/bin LC_ALL=C.UTF-8 BASH_ENV=/run/prelude exec bash {_SCRIPT}"
    return ["/usr/bin/bash", "--norc", "-c", start]


def interpret(run: Run, policy: Policy) -> tuple[list[Problem], list[object]]:
    """The problems, and the result if there is one."""
    speakers = "|".join(map(re.escape, [_SCRIPT, *policy.binaries]))
    complaint = re.search(rf"^(?:{speakers}): (?!warning)(?:line (\d{{1,9}}): )?(.*)", run.stderr, re.MULTILINE)
    failures = [
        (int(line), int(status), meant == b"1")
        for line, meant, statuses in _RECORD.findall(run.report)
        for status in re.findall(rb"\d+", statuses)
    ]
    for _, status, _ in failures:
        if problems := limit_behind(status, policy.limits):
            return problems, []

    # sort removes its files again, so the folder does not show it.
    if complaint and "No space left on device" in run.stderr:
        return [exceeded.disk(policy.limits, "/tmp" if "/tmp/" in run.stderr else "/out")], []

    if complaint and "Network is unreachable" in run.stderr:
        return [
            Problem("runtime_error", exceeded.NO_NETWORK, exceeded.NO_NETWORK_FIX, line=int(complaint[1] or 0) or None)
        ], []

    for line, status, meant in [*failures, (0, run.status, False)]:
        if status and (meant or (status not in _HARMLESS and (status != 1 or complaint))):
            message = f"a command {describe_status(status)}"
            if complaint and complaint[0].startswith(_SCRIPT):
                message, line = f"{message}: {one_line(complaint[2])}", int(complaint[1] or line)
            elif words := one_line(complaint[0] if complaint else run.stderr[-500:]):
                message += f": {words}"
            fix = "remove `set -o pipefail`, under which head fails its source" if status in _HARMLESS else None
            return [Problem("runtime_error", message, fix, line=line or None)], []
    return [], [run.stdout]
