"""Small answers on disk, each good for as long as the files that it rests on are unchanged.

This module loads nothing heavy, since a warm start needs no more. A failure here costs only time.
"""

import json
import os
import sys
from collections.abc import Iterable
from contextlib import suppress
from functools import cache
from hashlib import sha256
from pathlib import Path
from typing import Any

import platformdirs

from cltrans.errors import UsageError
from cltrans.files import make_folder, write_whole

_MOST_ENTRIES = 2000


def cache_folder() -> Path | None:
    folder = os.environ.get("CLTRANS_CACHE_DIR", platformdirs.user_cache_dir("cltrans"))
    return Path(folder).absolute() if folder else None


def digest(text: str) -> str:
    return sha256(text.encode("utf-8", "surrogatepass")).hexdigest()


@cache
def package_digest(module: str = "cltrans") -> str:
    """A digest of the sizes and times of a package's files, which changes with any edit."""
    root = module.partition(".")[0]
    if root != module:
        return package_digest(root)
    package = sys.modules[root]
    tops = list(getattr(package, "__path__", ()))
    if root == "cltrans" and not Path(tops[0], "transforms").is_dir():
        tops.append(Path(tops[0]).with_name("transforms"))  # as in a checkout
    paths = {
        os.path.join(folder, name)  # noqa: PTH118 (pathlib takes three times as long)
        for top in tops
        for folder, _, names in os.walk(top)
        for name in names
        if name.endswith((".py", ".c", ".h"))
    }
    stats = map(os.stat, sorted(paths) or [str(package.__file__)])
    return digest(str([(each.st_size, each.st_mtime_ns) for each in stats]))


def taken(key: object, kind: str = "answer") -> Any:
    """What was `put` under a key with this `repr`, or None."""
    with suppress(OSError, ValueError):
        if (path := _path(key, kind)) and (body := unsealed(path)):
            rests_on, value = json.loads(body)
            if rests_on == _states(map(Path, rests_on)):
                return value
    return None


def put(key: object, value: object, rests_on: Iterable[Path] = (), kind: str = "answer") -> None:
    """Only others of its `kind` can push it off the shelf."""
    if path := _path(key, kind):
        seal(path, json.dumps([_states(rests_on), value]).encode())


def seal(path: Path, body: bytes) -> None:
    """Write it with a checksum, and make room among the files of its kind."""
    with suppress(UsageError, OSError):
        make_folder(path.parent)
        write_whole(path, _checksum(path, body) + b"\n" + body)
        entries = list(path.parent.glob("?" * 64 + path.suffix))
        if len(entries) > _MOST_ENTRIES:
            for old in sorted(entries, key=lambda each: each.stat().st_mtime)[: _MOST_ENTRIES // 2]:
                old.unlink(missing_ok=True)


def unsealed(path: Path) -> bytes | None:
    checksum, _, body = path.read_bytes().partition(b"\n")
    return body if checksum == _checksum(path, body) else None


def _checksum(path: Path, body: bytes) -> bytes:
    return sha256(path.name.encode() + body).hexdigest().encode()


def _path(key: object, kind: str) -> Path | None:
    folder = cache_folder()
    return folder and folder / f"{digest(ascii(key))}.{kind}"


def _states(paths: Iterable[Path]) -> dict[str, str]:
    found = {}
    for path in paths:
        found[name := str(path.absolute())] = ""
        with suppress(OSError):
            found[name] = sha256(path.read_bytes()).hexdigest()
    return found
