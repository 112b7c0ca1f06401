"""Runs code in a new sandbox. This is the guarantee: it relies on no check of the code."""

from collections.abc import Mapping
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path

from pgguard.code.outcome import Language
from pgguard.code.policy import Policy
from pgguard.code.sandbox import python_run, shell_run
from pgguard.code.sandbox.bubblewrap import Bubblewrap, IsolationUnavailable
from pgguard.code.sandbox.mounts import Mounts
from pgguard.code.sandbox.out_files import read_out_files
from pgguard.code.sandbox.supervisor import supervise
from pgguard.outcome import Problem

__all__ = ["Execution", "IsolationUnavailable", "run_isolated"]


@dataclass(frozen=True)
class Execution:
    """With a problem there is no result and no file. `files` is keyed by the path below /out."""

    problems: list[Problem]
    result: object
    has_result: bool
    stdout: str
    stderr: str
    files: dict[str, bytes]


def run_isolated(language: Language, code: str, inputs: Mapping[str, Path | bytes], policy: Policy) -> Execution:
    """Raises IsolationUnavailable if there can be no sandbox, and PgGuardError for an input that cannot be read."""
    runner = python_run if language == "python" else shell_run

    with ExitStack() as cleanup:
        mounts = Mounts(cleanup, policy.limits.disk)
        for name, path in inputs.items():
            mounts.add_input(name, path)
        sandbox = Bubblewrap(cleanup, policy.limits)
        sandbox.start(mounts, runner.prepare(mounts, code, policy, sandbox.report_writer))
        run = supervise(sandbox, policy.limits)

        problems, results = (run.problems, []) if run.problems else runner.interpret(run, policy)
        files: dict[str, bytes] = {}
        if not problems:
            problems, files = read_out_files(sandbox.out_folder, policy.limits)

    has_result = bool(results) and not problems
    return Execution(problems, results[0] if has_result else None, has_result, run.stdout, run.stderr, files)
