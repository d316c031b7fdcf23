"""Whether the headers on disk are still those that the driver built a program with."""

from pathlib import Path
from stat import S_ISDIR

from cltrans.intercept.service import UnusableError


def require_unchanged(headers: list[Path], built_at: int) -> None:
    """cltrans reads a header at the first launch, or long after a cached binary was built."""
    for path in filter(Path.exists, headers):
        ways = (each.lstat() for each in (path, *path.parents))
        # A folder's times move together when its entries change, and apart when it is renamed.
        moved = (x for x in ways if not S_ISDIR(x.st_mode) or x.st_ctime_ns != x.st_mtime_ns)
        if any(each.st_ctime_ns > built_at for each in (path.stat(), *moved)):
            raise UnusableError(f"{path} has changed since its program was built")


def require_none_removed(headers: list[Path], built_at: int) -> None:
    """A header that is missing now may have hidden another from the driver."""
    for path in (each for each in headers if not each.exists()):
        folder = next(filter(Path.exists, path.parents))
        if folder.stat().st_ctime_ns > built_at:
            raise UnusableError(f"{folder} has changed since the build, and may have held a header")
