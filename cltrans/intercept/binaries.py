"""What each binary that a program has cached was built from."""

from contextlib import suppress
from hashlib import sha256
from pathlib import Path

from cltrans.storage import shelf


class Binaries:
    def __init__(self) -> None:
        self._origins: dict[str, list[str]] = {}

    def add(self, binary: bytes, origin: list[str]) -> None:
        self._origins[key := sha256(binary).hexdigest()] = origin
        shelf.put(key, origin, kind="origin")

    def origin_of(self, binary: bytes) -> list[str]:
        """Empty if it is unknown. OpenCV then builds from source on its next run."""
        key = sha256(binary).hexdigest()
        found = self._origins.get(key) or shelf.taken(key, kind="origin") or []
        if not found and (folder := ensure_opencv_folder()):
            with suppress(OSError):
                for each in folder.rglob("*.bin"):
                    each.unlink()
        return found


def ensure_opencv_folder() -> Path | None:
    """Our own, since the binaries that OpenCV cached earlier would hide their sources."""
    cache = shelf.cache_folder()
    if cache:
        with suppress(OSError):  # OpenCV warns of a folder that is missing
            (cache / "opencv").mkdir(parents=True, exist_ok=True)
    return cache and cache / "opencv"
