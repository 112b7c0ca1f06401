"""One run of generated code: the check, the isolated run, the result checks and the trace."""

import time
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from pgguard import PgGuardError, Problem
from pgguard.checks import Check, failed_checks
from pgguard.code.isolation import run_isolated
from pgguard.code.outcome import CodeRefusal, CodeResult, Language
from pgguard.code.policy import Policy
from pgguard.code.sandbox.mounts import require_input_name
from pgguard.code.trace import Trace

Inputs = Iterable[str | Path] | Mapping[str, str | Path]

# The code's own faults, as against a rule or a limit that it broke.
_FAILURES = {"syntax_error", "runtime_error"}


def _named(inputs: Inputs) -> dict[str, Path]:
    if isinstance(inputs, str | Path):
        inputs = [inputs]
    pairs = inputs.items() if isinstance(inputs, Mapping) else ((Path(path).name, path) for path in inputs)
    named: dict[str, Path] = {}
    for name, given in pairs:
        path = Path(given)
        if not path.is_file():
            raise PgGuardError(f"the input {path} {'is not a regular file' if path.exists() else 'does not exist'}")
        require_input_name(name)
        if named.setdefault(name, path.resolve()) != path.resolve():
            raise PgGuardError(f"two inputs would both be /data/{name}: rename one")
    return named


def _refusal(problems: Sequence[Problem]) -> CodeRefusal:
    return CodeRefusal.of(problems, "failed" if all(each.rule in _FAILURES for each in problems) else "refused")


class Sandbox:
    """Each input is at /data/NAME. NAME is the file's own, unless `inputs` maps names to files."""

    def __init__(self, inputs: Inputs = (), *, policy: Policy | None = None, trace: str | Path | None = None) -> None:
        self.inputs = _named(inputs)
        self.copies: dict[str, bytes] = {}  # More files for /data, which the assistant derives from the inputs.
        self.policy = policy or Policy()
        self._trace = Trace(trace) if trace else None

    def check(self, language: Language, code: str) -> list[Problem]:
        """Every problem that the syntax tree shows. Nothing runs."""
        if language not in ("python", "shell"):
            raise PgGuardError(f"the language must be python or shell, not {language!r}")
        # Each check is slow to import, and the shell's needs an extra.
        if language == "python":
            from pgguard.code.python_check import check_python

            return check_python(code, self.policy, [*self.inputs, *self.copies])
        try:
            from pgguard.code.shell_check import check_shell
        except ModuleNotFoundError as error:
            raise PgGuardError(f"checking shell needs {error.name}: install pgguard with its extra [code]") from None
        return check_shell(code, self.policy, [*self.inputs, *self.copies])

    def run(
        self, language: Language, code: str, *, checks: Sequence[Check] = (), request_id: str | None = None
    ) -> CodeResult | CodeRefusal:
        start = time.monotonic()
        problems = self.check(language, code)
        outcome = _refusal(problems) if problems else self._execute(language, code, checks)
        if self._trace:
            ending = "finished" if isinstance(outcome, CodeResult) else outcome.problems[0].rule
            self._trace.append(
                request_id=request_id,
                language=language,
                inputs=sorted(self.inputs),
                code=code,
                verdict=outcome.verdict,
                outcome="not_run" if problems else ending,
                problems=outcome.to_json()["problems"],
                duration_ms=round((time.monotonic() - start) * 1000, 1),
            )
        return outcome

    def _execute(self, language: Language, code: str, checks: Sequence[Check]) -> CodeResult | CodeRefusal:
        run = run_isolated(language, code, {**self.inputs, **self.copies}, self.policy)
        result = CodeResult(language, run.result, run.stdout, run.stderr, run.files)
        problems = run.problems or failed_checks(result, checks)
        return replace(_refusal(problems), stdout=run.stdout, stderr=run.stderr) if problems else result
