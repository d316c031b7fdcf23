"""Which passes `run` gives to the kernels. A warm start needs only their `fingerprint`."""

import secrets
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from cltrans.errors import UsageError
from cltrans.storage import shelf

if TYPE_CHECKING:
    from cltrans.pipeline import Pipelines
    from cltrans.storage.tuning_file import Tuning


@dataclass
class Choices:
    specs: tuple[str, ...] = ()
    tuning: Path | None = None
    auto: bool = False

    @cached_property
    def fingerprint(self) -> str:
        """It changes with all that could change a choice. Raises what is wrong with the files."""
        key = "choices", shelf.package_digest(), Path.cwd(), self.specs, self.tuning, self.auto
        if found := shelf.taken(key):
            return str(found)
        passes, _, files = self.loaded
        kinds = {type(each).__module__ for pipeline in (passes or {}).values() for each in pipeline}
        made = secrets.token_hex(16)
        if all(each.startswith("cltrans.") for each in kinds):  # others may change unseen
            shelf.put(key, made, files)
        return made

    @cached_property
    def loaded(self) -> "tuple[Pipelines | None, Tuning | None, list[Path]]":
        """The passes that were asked for, the tuning, and the files that could change them."""
        from cltrans.pipeline import pipelines
        from cltrans.storage.config import FILE_NAMES, Config, nearest_config
        from cltrans.storage.tuning_file import DEFAULT_NAME, read_tuning

        if self.auto and self.specs:
            raise UsageError("--auto does not go with -p")
        config = Config() if self.specs else nearest_config(None)
        path = self.tuning or (None if self.specs else config.tuning or Path(DEFAULT_NAME))
        is_optional = self.auto and not (self.tuning or config.tuning)
        if path and not self.tuning and not is_optional and not path.exists():
            raise UsageError(f"there is no {path}; run optimize first, or give -p or --auto")
        tuning = read_tuning(path) if path and (path.exists() or not is_optional) else None
        passes = pipelines(self.specs) if self.specs else config.passes if self.auto else None
        folders = Path.cwd(), *Path.cwd().parents
        files = [folder / name for folder in folders for name in FILE_NAMES]
        return passes, tuning, [*files, *filter(None, [path])]
