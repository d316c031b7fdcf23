"""The errors and the warnings that cltrans raises."""

from cltrans.location import Span


class Error(Exception):
    """The base of every error that cltrans raises itself."""


class UsageError(Error):
    """An argument, option or pass specification is wrong."""


class PassError(Error):
    """A pass produced code that is not valid OpenCL C."""


class LaunchError(Error):
    """A launch needs more memory than it may have, or does not suit a kernel with no original."""


class ArgumentError(LaunchError, TypeError):
    """A kernel was given too few or too many arguments, or one of the wrong type."""


class SourceError(Error):
    """The OpenCL C cannot be read. Prints the place, the line and a caret."""

    def __init__(self, message: str, span: Span | None = None, notes: tuple[str, ...] = ()) -> None:
        self.message = message
        self.location = span.location if span else None
        lines = [f"{self.location}: error: {message}" if span else f"error: {message}"]
        if span:
            lines += [span.excerpt(), *notes]
            includers = []
            while span := span.file.included_at:
                includers.append(f"{span.location}: note: included from here")
            lines += dict.fromkeys(includers)  # a file may include itself
        super().__init__("\n".join(lines))

    def __reduce__(self) -> tuple[object, ...]:
        return Exception.__new__, (type(self), *self.args), {**self.__dict__, "args": self.args}


class FallbackWarning(UserWarning):
    """cltrans cannot read the source, or the driver rejected its output. The original runs."""


class StaleTuningWarning(UserWarning):
    """A kernel was tuned for another source, other options or another device."""
