"""Writing files, with errors that name them."""

import errno
import os
import secrets
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from cltrans.errors import UsageError

_LOCK_SECONDS = 30


def write_whole(path: Path, data: bytes) -> None:
    """Write all or nothing, so that a full disk or a kill leaves the old file as it was."""
    with _writing(path):
        if path.exists() and not path.is_file():
            path.write_bytes(data)  # a pipe or a device, which must not be replaced
            return
        real = Path(os.path.realpath(path))  # `resolve` has another error for a loop of links
        draft = real.with_name(f".cltrans-{secrets.token_hex(8)}")
        try:
            draft.write_bytes(data)
            if real.exists():
                shutil.copymode(real, draft)
            draft.replace(real)
        finally:
            draft.unlink(missing_ok=True)


def require_writable(path: Path) -> None:
    """Raise now what `write_whole` would raise after long work. Nothing is changed."""
    with _writing(path):
        if path.is_dir():
            raise OSError(errno.EISDIR, "it is a folder")
        if not (folder := Path(os.path.realpath(path)).parent).is_dir():
            raise OSError(errno.ENOENT, "there is no such folder")
        if path.is_file() or not path.exists():
            tempfile.TemporaryFile(dir=folder).close()


@contextmanager
def locked(path: Path) -> Iterator[None]:
    """Keep other processes from changing a file between reading it and writing it."""
    from filelock import SoftFileLock, Timeout  # slow to load

    real = Path(os.path.realpath(path))
    # Unlike the system's locks, this kind removes its file, which nobody then commits.
    lock = SoftFileLock(real.with_name(f".{real.name[:200]}.lock"), timeout=_LOCK_SECONDS)
    with _writing(path):
        try:
            lock.acquire()
        except Timeout:
            advice = f"it is locked; if no cltrans is running, delete {lock.lock_file}"
            raise OSError(errno.EBUSY, advice) from None
    try:
        yield
    finally:
        lock.release()


@contextmanager
def _writing(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise UsageError(f"cannot write {path}: {error.strerror}") from None


def make_folder(path: Path) -> None:
    try:
        path.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise UsageError(f"cannot make the folder {path}: {error.strerror}") from None
