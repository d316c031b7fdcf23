"""The text and the options that a driver is given for a source file."""

import re
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from cltrans.frontend.options import Options, option_words
from cltrans.location import SourceFile, encode


def driver_text(text: str) -> str:
    """pyopencl takes UTF-8 only. Other bytes lie in comments and strings, where escapes serve."""
    text = text.removeprefix("\ufeff")
    if text.isascii():
        return text
    return re.sub("[\udc80-\udcff]", lambda found: f"\\{encode(found[0])[0]:o}", text)


@contextmanager
def driver_options(file: SourceFile, options: Options) -> Iterator[list[str]]:
    """The driver gets text alone, so it must be told where a file's neighbours are."""
    words = option_words(options)
    if file.path is None or "include" not in file.text:
        yield words
    elif " " not in str(folder := file.path.parent.resolve()):
        yield ["-I", str(folder), *words]
    else:  # PoCL splits its options at spaces, quoted or not
        with tempfile.TemporaryDirectory() as scratch:
            (link := Path(scratch) / "source").symlink_to(folder)
            yield ["-I", str(link), *words]
