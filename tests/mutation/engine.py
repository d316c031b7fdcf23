"""Feeding damaged files to a reader. Anything but a result or a `cltrans.Error` is a fault."""

import signal
import traceback
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from random import Random

import cltrans

Mutation = Callable[[bytes, Random], bytes]
PATIENCE = 20  # seconds of CPU time for one file


@dataclass(frozen=True)
class Reader:
    name: str
    seeds: Sequence[Path]
    read: Callable[[Path], object]
    mutations: Sequence[Mutation]  # one that is listed twice is twice as likely
    share: int = 1  # of a long run
    load: Callable[[Path, Random], bytes] = lambda path, _: path.read_bytes()


@dataclass(frozen=True)
class Outcome:
    kind: str  # read, refused or fault
    fault: str = ""  # what and where, the same for faults with one cause
    details: str = ""


class _Hang(BaseException):
    pass


def _give_up(*_: object) -> None:
    raise _Hang


def mutant(reader: Reader, number: int, folder: Path) -> Path:
    """The same number gives the same file, as long as the seeds stay the same."""
    rng = Random(f"{reader.name} {number}")
    seed = rng.choice(reader.seeds)
    data = reader.load(seed, rng)
    for _ in range(rng.choice([1, 1, 1, 2, 2, 4])):
        data = rng.choice(reader.mutations)(data, rng)
    path = folder / f"input{seed.suffix}"
    path.write_bytes(data)
    return path


def outcome(reader: Reader, path: Path) -> Outcome:
    previous = signal.signal(signal.SIGVTALRM, _give_up)
    signal.setitimer(signal.ITIMER_VIRTUAL, PATIENCE)
    try:
        reader.read(path)
    except (Exception, _Hang) as error:
        is_lost = isinstance(error, cltrans.SourceError) and error.location is None
        if isinstance(error, cltrans.Error) and not (is_lost or type(error) is cltrans.PassError):
            return Outcome("refused")
        frame = traceback.extract_tb(error.__traceback__)[-1]
        place = f"{Path(frame.filename).name}:{frame.lineno}"
        details = "".join(traceback.format_exception(error, limit=-8))
        return Outcome("fault", f"{type(error).__name__} at {place}", details)
    finally:
        signal.setitimer(signal.ITIMER_VIRTUAL, 0)
        signal.signal(signal.SIGVTALRM, previous)
    return Outcome("read")
