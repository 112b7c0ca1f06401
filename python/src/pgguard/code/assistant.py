"""The spreadsheet assistant: a model answers a question about CSV files by writing Python."""

from collections.abc import Iterable, Sequence
from pathlib import Path

from pgguard import Answer, Model, PgGuardError, Problem, new_request_id
from pgguard.checks import Check
from pgguard.code.outcome import CodeRefusal, CodeResult
from pgguard.code.policy import Policy
from pgguard.code.runner import Inputs, Sandbox
from pgguard.fences import PYTHON
from pgguard.loop import answer
from pgguard.outcome import Table
from pgguard.prompt import python_messages


def _has_result(outcome: Table) -> Iterable[Problem]:
    if isinstance(outcome, CodeResult) and outcome.result is None:
        yield Problem(
            "result_missing", "the script left no value in the variable result", "assign the answer to result"
        )


class Assistant:
    """`separator`, `decimal`, `encoding` and `day_first` settle what a file leaves ambiguous."""

    def __init__(
        self,
        files: Inputs,
        *,
        policy: Policy | None = None,
        trace: str | Path | None = None,
        separator: str | None = None,
        decimal: str | None = None,
        encoding: str | None = None,
        day_first: bool | None = None,
    ) -> None:
        from pgguard.code.csv_layout import inspect_csv  # a plain Sandbox has no use for it

        self.sandbox = Sandbox(files, policy=policy, trace=trace)
        if not self.sandbox.inputs:
            raise PgGuardError("the assistant needs at least one file")
        self._layouts = {
            name: inspect_csv(path, name, separator=separator, decimal=decimal, encoding=encoding, day_first=day_first)
            for name, path in self.sandbox.inputs.items()
        }

    @property
    def notes(self) -> list[str]:
        """For the user: what was skipped or assumed in reading the files."""
        return [f"{name}: {note}" for name, layout in self._layouts.items() for note in layout.notes]

    def describe(self) -> str:
        """For the model: how to read each file, and the rules."""
        rules = (
            "Rules:\n"
            "- Read each file exactly as shown.\n"
            "- Leave the answer in the variable result: a number, text, list, dict or DataFrame.\n"
            f"- Import only from: {', '.join(sorted(self.sandbox.policy.imports))}.\n"
            "- pandas may lack its optional packages, such as scipy and tabulate.\n"
            "- There is no network, and no eval or exec. Write files only in /out.\n"
            f"- The script may run for {self.sandbox.policy.limits.timeout:g} seconds."
        )
        return "\n\n".join([*(layout.description for layout in self._layouts.values()), rules])

    def run(
        self, code: str, *, checks: Sequence[Check] = (), request_id: str | None = None
    ) -> CodeResult | CodeRefusal:
        """One script, which must leave a result."""
        return self.sandbox.run("python", code, checks=[_has_result, *checks], request_id=request_id)

    def ask(self, question: str, model: Model, *, checks: Iterable[Check] = ()) -> Answer[CodeResult]:
        """Have the model answer, with one repair for a refusal, an error or a failed check."""
        request_id, kept = new_request_id(), list(checks)
        messages = python_messages(self.describe(), question)
        return answer(messages, model, lambda code: self.run(code, checks=kept, request_id=request_id), PYTHON)
