"""Answering the layer's questions. What every command needs is here, and loads nothing heavy."""

import threading
from typing import NamedTuple

from cltrans.errors import Error
from cltrans.intercept.binaries import Binaries
from cltrans.intercept.news import Hello, Launched, LeftAlone, Ran, Seen
from cltrans.intercept.server import Fields, Tell
from cltrans.location import decode, encode

_NO_SOURCE = {
    "binary": "its program is a binary whose source cltrans has never seen; "
    "if the program keeps a cache of binaries, empty it",
    "other": "its program was linked, failed to build again, or has options that differ by device",
    "environment": "a variable such as POCL_EXTRA_BUILD_FLAGS may give its driver more options",
}


class Answer(NamedTuple):
    """A transformed kernel."""

    fields: list[str]  # in Latin-1, as `c/shadows.c` reads them
    headers: list[str]  # the paths that an `#include` tried
    warnings: list[str]


class UnusableError(Error):
    """Why a kernel is left alone."""


class Service:
    """It only names the kernels. A subclass has more `prepared` for them."""

    needs_sources = False

    def __init__(self, tell: Tell) -> None:
        self.tell = tell
        self._binaries = Binaries()
        self._naming, self.working = threading.Lock(), threading.Lock()
        self._ids: dict[Launched, str] = {}

    def __call__(self, fields: Fields) -> Fields:
        question, rest = decode(fields[0]), fields[1:]
        if question == "kernel":
            name, origin, source, options, folder, built_at, *device = map(decode, rest)
            kernel = Launched(name, origin, source, options, folder, *device)
            return self._kernel(kernel, int(built_at or 0))
        if question == "source":
            found = [self._binaries.origin_of(each) for each in rest]
            is_one = all(each and each[:3] == found[0][:3] for each in found)
            return list(map(encode, found[0])) if is_one else []
        if question == "binary":
            self._binaries.add(rest[0], list(map(decode, rest[1:])))
        elif question == "hello":
            self.tell(Hello())
        elif question == "ran":
            self.tell(Ran(decode(rest[0])))
        elif question == "failed":
            self.tell(LeftAlone(*map(decode, rest)))
        else:
            return self.launch(question, rest)
        return []

    def prepared(self, id_: str, kernel: Launched, built_at: int) -> Fields | None:
        """The rest of the answer that `c/shadows.c` reads. None means that nothing is wanted."""
        return None

    def launch(self, question: str, fields: Fields) -> Fields:
        """For a kernel whose roles were given. See `c/captures.c`."""
        return []

    def _kernel(self, kernel: Launched, built_at: int) -> Fields:
        with self._naming:
            id_ = self._ids.setdefault(kernel, str(len(self._ids)))
        rest: Fields = []
        try:
            if kernel.origin == "source":
                rest = self.prepared(id_, kernel, built_at) or []
            elif self.needs_sources:
                raise UnusableError(_NO_SOURCE[kernel.origin])
        except Error as error:
            self.tell(LeftAlone(id_, str(error).strip().partition("\n")[0]))
        except Exception as error:  # a fault of ours must not cost the program anything
            self.tell(
                LeftAlone(id_, f"cltrans failed on it: {type(error).__name__}: {error!s:.200}")
            )
        self.tell(Seen(id_, kernel, len(rest) > 1))
        return [id_.encode(), *rest]
