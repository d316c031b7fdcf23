"""The service of `run`: each kernel's transformed source and plan, kept on the shelf."""

from pathlib import Path

from cltrans.intercept.choices import Choices
from cltrans.intercept.headers import require_none_removed, require_unchanged
from cltrans.intercept.news import Launched, Remark
from cltrans.intercept.server import Fields, Tell
from cltrans.intercept.service import Answer, Service
from cltrans.storage import shelf


class Running(Service):
    needs_sources = True

    def __init__(self, choices: Choices, tell: Tell) -> None:
        super().__init__(tell)
        self._choices = choices
        self._known: dict[Launched, Answer] = {}  # those with no headers, which may change

    def prepared(self, id_: str, kernel: Launched, built_at: int) -> Fields:
        key = "kernel", self._choices.fingerprint, kernel
        if not (found := self._known.get(kernel) or shelf.taken(key)):
            with self.working:
                from cltrans.intercept.transforming import transformed

                found = self._known.get(kernel) or transformed(kernel, self._choices, built_at)
            shelf.put(key, tuple(found), map(Path, found.headers))
        fields, headers, warnings = answer = Answer(*found)
        if not headers:
            self._known[kernel] = answer
        require_unchanged(paths := list(map(Path, headers)), built_at)
        require_none_removed(paths, built_at)
        for each in warnings:
            self.tell(Remark(each))
        return [b"", *(each.encode("latin-1") for each in fields)]
