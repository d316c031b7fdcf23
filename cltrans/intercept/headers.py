"""Whether the headers on disk are still those that the driver built a program with."""

from collections.abc import Iterator
from pathlib import Path
from stat import S_ISDIR

from cltrans.intercept.service import UnusableError


def require_unchanged(headers: list[Path], built_at: int) -> None:
    """cltrans reads a header at the first launch, or long after a cached binary was built."""
    for path in filter(Path.exists, headers):
        if any(_has_changed(each, built_at) for each in _ways_to(path)):
            raise UnusableError(f"{path} has changed since its program was built")


def _ways_to(path: Path) -> Iterator[Path]:
    """Each file, folder and link that opening it goes through."""
    for each in (path, *path.parents):
        yield each
        if each.is_symlink():
            yield from _ways_to(each.parent / each.readlink())


def _has_changed(path: Path, since: int) -> bool:
    own = path.lstat()
    if own.st_ctime_ns <= since or not S_ISDIR(own.st_mode):
        return own.st_ctime_ns > since
    # A new entry changes only the folder itself. Moving it also changes the one around it.
    return (path / "..").stat().st_ctime_ns > since


def require_none_removed(headers: list[Path], built_at: int) -> None:
    """A header that is missing now may have hidden another from the driver."""
    for path in (each for each in headers if not each.exists()):
        folder = next(filter(Path.exists, path.parents))
        if folder.stat().st_ctime_ns > built_at:
            raise UnusableError(f"{folder} has changed since the build, and may have held a header")
