"""Writing files, with errors that name them."""

import os
import secrets
import shutil
from pathlib import Path

from cltrans.errors import UsageError


def write_whole(path: Path, data: bytes) -> None:
    """All or nothing, so that a full disk or a kill leaves the old file as it was."""
    try:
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
    except OSError as error:
        raise UsageError(f"cannot write {path}: {error.strerror}") from None


def make_folder(path: Path) -> None:
    try:
        path.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise UsageError(f"cannot make the folder {path}: {error.strerror}") from None
