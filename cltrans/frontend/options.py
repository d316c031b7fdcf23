"""Build options, read as pyopencl and the drivers read them."""

import os
import re
import shlex
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from importlib.util import find_spec
from pathlib import Path

from cltrans.errors import UsageError
from cltrans.frontend.preprocess import Environment

Options = str | Sequence[str] | None
_STANDARDS = {"CL1.0": 100, "CL1.1": 110, "CL1.2": 120, "CL2.0": 200, "CL3.0": 300}
# Some drivers hand these on to clang, where they change what the source means.
_UNSUPPORTED = tuple(
    """-include -imacros -isystem -iquote -idirafter -x -Xclang -Xpreprocessor -Wp, -std=
    -fpack-struct -fshort-enums -funsigned-char -fno-signed-char -fno-trigraphs""".split()
)


def option_words(options: Options) -> list[str]:
    """The list that pyopencl makes of its `options`. It splits a string as a shell does."""
    try:
        if isinstance(options, str | bytes):
            return shlex.split(os.fsdecode(options))
        return [os.fsdecode(word) for word in options or ()]
    except (TypeError, ValueError) as error:
        raise UsageError(f"cannot read the build options {options!r}: {error}") from None


def driver_words(line: str) -> list[str]:
    """Split the string that `clBuildProgram` takes. The words keep their quotes.

    `-D T="unsigned char"` gives `-D` and `T="unsigned char"`.
    """
    if line.count('"') % 2:
        raise UsageError(f"cannot read the build options {line!r}: a quotation mark is not closed")
    return re.findall(r'(?:"[^"]*"|[^\s"])+', line)


@dataclass(frozen=True)
class BuildOptions:
    """The options that change what source means. Others are the driver's business."""

    directives: tuple[str, ...] = ()  # a `#define` or `#undef` line for each -D and -U
    include_dirs: tuple[Path, ...] = ()
    standard: int | None = None  # from `-cl-std`
    others: tuple[str, ...] = ()  # in their order

    @property
    def flags(self) -> frozenset[str]:
        return frozenset(self.others)

    @property
    def macro_words(self) -> list[str]:
        """The -D and -U options, as a driver takes them."""
        words = []
        for directive, name, *body in (line.split(" ", 2) for line in self.directives):
            value = f'"{body[0]}"' if body and " " in body[0] else "".join(body)
            words.append(f"-U{name}" if directive == "#undef" else f"-D{name}={value}")
        return words

    def environment(self, device_macros: Mapping[str, str]) -> Environment:
        fast_math = "-cl-fast-relaxed-math" in self.others
        return Environment(
            device_macros, self.directives, self.include_dirs, self.standard, fast_math
        )

    @classmethod
    def read(cls, options: Options) -> "BuildOptions":
        # pyopencl joins the words with spaces, and the driver splits them again.
        line = " ".join([*option_words(options), os.environ.get("PYOPENCL_BUILD_OPTIONS", "")])
        words = (word.replace('"', "") for word in driver_words(line))
        directives, dirs, others, standard = [], [], [], None
        for word in words:
            if word[:2] in ("-D", "-U", "-I"):
                value = word[2:] or next(words, "")
                if not value:
                    raise UsageError(f"the build option {word} needs a value")
                name, equals, body = value.partition("=")
                if word[1] == "I":
                    dirs.append(Path(value))
                elif word[1] == "U":
                    directives.append(f"#undef {value}")
                else:
                    directives.append(f"#define {name} {body if equals else 1}")
            elif word.startswith("-cl-std="):
                if (name := word.removeprefix("-cl-std=").upper()) not in _STANDARDS:
                    raise UsageError(f"{word} is not supported; use one of {', '.join(_STANDARDS)}")
                standard = _STANDARDS[name]
                others.append(word)
            elif word.startswith(_UNSUPPORTED):
                raise UsageError(f"the build option {word} is not supported")
            else:
                others.append(word)
        return cls(tuple(directives), (*dirs, *_pyopencl_headers()), standard, tuple(others))


def _pyopencl_headers() -> list[Path]:
    """pyopencl's include folder, found without importing it, which would load the drivers."""
    spec = find_spec("pyopencl")
    return [Path(spec.origin).parent / "cl"] if spec and spec.origin else []
