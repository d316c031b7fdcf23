"""A `Program` class with fixed choices, for a program that knows nothing of cltrans."""

from typing import Any

from cltrans.pipeline import Passes
from cltrans.runtime.program import Program
from cltrans.storage.tuning_file import Tuning


class ProgramTransformer:
    """Makes the `Program` that `cltrans run` installs, and counts the transformed kernels."""

    def __init__(self, passes: Passes | None, tuning: Tuning | None) -> None:
        self.kernels: dict[tuple[str, int], bool] = {}  # whether each was transformed
        self.complaints: dict[str, None] = {}
        self._passes, self._tuning = passes, tuning

    @property
    def summary(self) -> str:
        changed = sum(self.kernels.values())
        return f"transformed {changed} of the {len(self.kernels)} kernels that it read"

    def program_class(self) -> type[Program]:
        transformer, names = (
            self,
            {e.kernel for e in self._tuning.entries} if self._tuning else None,
        )

        class ChosenProgram(Program):
            def __init__(self, context: Any, source: Any = None, binaries: Any = None) -> None:
                passes = transformer._passes if binaries is None else binaries
                super().__init__(context, source, passes, tuning=transformer._tuning)
                text = self._file.text if self._file else ""
                # Most of a program's sources have no result, and need not be read.
                if (
                    passes is None
                    and names is not None
                    and "##" not in text
                    and "#include" not in text
                ):
                    self._file = self._file if any(name in text for name in names) else None

            def _warn(self, message: str, category: type[Warning], depth: int) -> None:
                first = message.partition("\n")[0].replace("tune again", "record and tune again")
                transformer.complaints[first + _first_error(message)] = None

            def build(self, options: Any = None, devices: Any = None, cache_dir: Any = None) -> Any:
                super().build(options, devices, cache_dir)
                if self._result:
                    applied = {remark.kernel for remark in self._result.remarks if remark.applied}
                    program = hash((self._source, str(options)))
                    transformer.kernels |= {(k, program): k in applied for k in self._result.plans}
                return self

        return ChosenProgram


def _first_error(message: str) -> str:
    return next((f" {line}" for line in message.splitlines()[1:] if "error" in line), "")
