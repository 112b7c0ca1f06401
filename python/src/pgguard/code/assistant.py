"""The spreadsheet assistant: a model answers a question about CSV files and workbooks by writing Python."""

from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

from pgguard import Answer, Model, PgGuardError, Problem, new_request_id
from pgguard.checks import Check
from pgguard.code.extras import is_installed
from pgguard.code.outcome import CodeRefusal, CodeResult
from pgguard.code.policy import Policy
from pgguard.code.read_options import ReadOptions
from pgguard.code.runner import Inputs, Sandbox
from pgguard.code.sandbox.python_main import PICTURES
from pgguard.fences import PYTHON
from pgguard.loop import answer
from pgguard.outcome import Table
from pgguard.prompt import python_messages

_CHARTS = r"Save a chart with matplotlib as /out/NAME.png. In its text write a dollar sign as \$."


def _has_result(outcome: Table) -> Iterable[Problem]:
    if (
        isinstance(outcome, CodeResult)
        and outcome.result is None
        and not any(name.lower().endswith(PICTURES) for name in outcome.files)
    ):
        yield Problem(
            "result_missing", "the script left no value in the variable result", "assign the answer to result"
        )


class Assistant:
    """`settings` are the fields of ReadOptions, for every file. `options` changes them for the files that it names."""

    def __init__(
        self,
        files: Inputs,
        *,
        policy: Policy | None = None,
        trace: str | Path | None = None,
        options: Mapping[str, Mapping[str, Any]] | None = None,
        **settings: Any,
    ) -> None:
        try:
            from pgguard.code.tables import inspect_files  # slow to import, and a plain Sandbox has no use for it
        except ModuleNotFoundError as error:
            raise PgGuardError(f"the assistant needs {error.name}: install pgguard with its extra [code]") from None

        self.sandbox = Sandbox(files, policy=policy, trace=trace)
        inputs, options = self.sandbox.inputs, options or {}
        if not inputs:
            raise PgGuardError("the assistant needs at least one file")
        if unknown := options.keys() - inputs.keys():
            raise PgGuardError(f"there are options for {min(unknown)}, but the files are {', '.join(inputs)}")
        chosen = {name: ReadOptions(**settings | dict(options.get(name, {}))) for name in inputs}
        self._layouts = inspect_files(inputs, chosen, self.sandbox.policy)
        for layout in self._layouts.values():
            self.sandbox.copies |= layout.copies

    @property
    def notes(self) -> list[str]:
        """What was skipped or assumed in reading the files. The model is told too."""
        return [f"{name}: {note}" for name, layout in self._layouts.items() for note in layout.notes]

    def describe(self) -> str:
        """For the model: how to read each file, and the rules."""
        imports = {name for name in self.sandbox.policy.imports if is_installed(name)}
        rules = [
            "Read each file exactly as shown.",
            "Leave the answer in the variable result: a number, text, list, dict or DataFrame.",
            f"Import only from: {', '.join(sorted(imports))}.",
            _CHARTS if "matplotlib" in imports else "Draw no chart.",
            f"pandas may lack its optional packages, such as tabulate{'' if 'scipy' in imports else ' and scipy'}.",
            "There is no network, and no eval or exec. Write files only in /out.",
            f"The script may run for {self.sandbox.policy.limits.timeout:g} seconds.",
        ]
        files = [f"From {name}:\n{layout.description}" for name, layout in self._layouts.items()]
        return "\n\n".join([*files, "\n- ".join(["Rules:", *rules])])

    def run(
        self, code: str, *, checks: Sequence[Check] = (), request_id: str | None = None
    ) -> CodeResult | CodeRefusal:
        """One script, which must leave a result or a chart."""
        return self.sandbox.run("python", code, checks=[_has_result, *checks], request_id=request_id)

    def ask(self, question: str, model: Model, *, checks: Iterable[Check] = ()) -> Answer[CodeResult]:
        """Have the model answer, with one repair for a refusal, an error or a failed check."""
        request_id, kept = new_request_id(), list(checks)
        messages = python_messages(self.describe(), question)
        return answer(messages, model, lambda code: self.run(code, checks=kept, request_id=request_id), PYTHON)
