import pytest
from drop_in import SOURCE

import cltrans
from cltrans.runtime import launching


@pytest.fixture
def program(queue, built={}):  # noqa: B006
    if queue not in built:
        built[queue] = cltrans.Program(queue.context, SOURCE, ["widen:width=4"]).build()
    return built[queue]


@pytest.fixture
def launched(monkeypatch):
    """The new entries that ran."""
    names, enqueue = [], launching.plain_enqueue

    def watching(queue, entry, *rest):
        names.append(entry.function_name)
        return enqueue(queue, entry, *rest)

    monkeypatch.setattr(launching, "plain_enqueue", watching)
    return names
