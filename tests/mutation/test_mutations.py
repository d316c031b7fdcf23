"""A few seconds of `tests/mutation/campaign.py`."""

import tomllib
from collections import Counter
from dataclasses import replace

import pytest
from mutation import engine
from mutation.documents import TOML
from mutation.engine import Reader, mutant, outcome
from mutation.readers import READERS

import cltrans

COUNTS = {"passes": 60}


@pytest.mark.parametrize("reader", READERS, ids=lambda reader: reader.name)
def test_a_damaged_file_is_read_or_refused(reader, tmp_path):
    count, kinds = COUNTS.get(reader.name, 250), Counter()
    for number in range(count):
        path = mutant(reader, number, tmp_path)
        result = outcome(reader, path)
        assert not result.fault, f"{path}: {result.details}"
        kinds[result.kind] += 1
    # Otherwise the seeds or the mutations have gone stale.
    assert min(kinds["read"], kinds["refused"]) > count // 25


def _spin(_):
    while True:
        pass


def _fail_nowhere(_):
    raise cltrans.SourceError("somewhere")


@pytest.mark.parametrize("read", [_spin, _fail_nowhere, lambda _: {}["key"]])
def test_a_hang_a_lost_place_and_a_traceback_are_faults(read, tmp_path, monkeypatch):
    monkeypatch.setattr(engine, "PATIENCE", 0.05)
    assert outcome(replace(READERS[0], read=read), tmp_path).kind == "fault"


def test_toml_is_damaged_beyond_its_syntax(tmp_path):
    seed = tmp_path / "seed.toml"
    seed.write_text('size = [4, 2]\n[arguments]\nx = "random"\n')

    def read(path):
        try:
            content = tomllib.loads(path.read_text())
        except (ValueError, RecursionError) as error:
            raise cltrans.UsageError(str(error)) from None
        return content["size"][0] + 1

    reader = Reader("careless", [seed], read, TOML)
    faults = {outcome(reader, mutant(reader, n, tmp_path)).fault.split(" ")[0] for n in range(100)}
    assert {"KeyError", "TypeError"} <= faults
