"""Asking a driver for the macros that it predefines and no query lists, such as `__clang__`."""

import re
from collections.abc import Collection, Sequence
from dataclasses import replace

import numpy as np
import pyopencl as cl
from pyopencl import Kernel as PlainKernel
from pyopencl import Program as PlainProgram

from cltrans.frontend.options import BuildOptions
from cltrans.frontend.preprocess import outside_names
from cltrans.frontend.preprocess.predefined import LANGUAGE_MACROS
from cltrans.location import SourceFile
from cltrans.runtime.driver_input import build_with_retries
from cltrans.syntax.builtins import builtin
from cltrans.target.properties import Target

_MAY_DEPEND_ON_MACROS = re.compile(r"#\s*(if|include)|%:|\?\?=|__OPENCL_C_VERSION__")
_RESERVED_FOR_DRIVERS = re.compile(r"_[A-Z_]\w+|(cl|CL|CLK|FP|POCL|PYOPENCL_USING)_\w+")
_LONGEST_VALUE = 64
_PROBE = """
#define TEXT_(...) #__VA_ARGS__
#define TEXT(...) TEXT_(__VA_ARGS__)
void copy(__constant char *text, __global char *out)
{{
    out[0] = '=';
    for (int k = 0; text[k] && k < {room} - 1; k++)
        out[k + 1] = text[k];
}}
__kernel void probe(__global char *out)
{{
{lines}
}}"""


def with_driver_macros(
    target: Target,
    file: SourceFile,
    options: BuildOptions,
    context: cl.Context | None,
    device: cl.Device,
) -> Target:
    """The target, with each of the driver's macros that the file depends on.

    Asking costs one small build, so a file that tests no such macro asks nothing. A further
    round is needed only where an answer activates a branch that tests more.
    """
    asked: set[str] = set()
    while _MAY_DEPEND_ON_MACROS.search(" ".join([file.text, *options.directives])):
        used = outside_names(file, options.environment(dict(target.macros))) - asked
        names = {name for name in used if _RESERVED_FOR_DRIVERS.fullmatch(name) or builtin(name)}
        if not names.isdisjoint(LANGUAGE_MACROS):
            names.update(LANGUAGE_MACROS)
        if not names:
            break
        context = context or cl.Context([device])
        if not (found := _probe(sorted(names), options.flags, context, device)):
            break
        asked |= names
        target = _with_macros(target, found)
    return target


def with_language_macros(target: Target, context: cl.Context, device: cl.Device) -> Target:
    """The target, with the version of OpenCL C that the driver takes without `-cl-std`."""
    return _with_macros(target, _probe(LANGUAGE_MACROS, (), context, device))


def _with_macros(target: Target, macros: dict[str, str]) -> Target:
    return replace(target, macros=tuple((dict(target.macros) | macros).items()))


def _probe(
    names: Sequence[str], flags: Collection[str], context: cl.Context, device: cl.Device
) -> dict[str, str]:
    """What each of the names that the driver defines expands to."""
    lines = "\n".join(
        f"#ifdef {name}\n    copy(TEXT({name}), out + {at * _LONGEST_VALUE});\n#endif"
        for at, name in enumerate(names)
    )
    program = PlainProgram(context, _PROBE.format(room=_LONGEST_VALUE, lines=lines))
    # Some depend on the language version and on the maths flags.
    words = sorted(flag for flag in flags if flag.startswith("-cl-"))
    build_with_retries(lambda: program.build(words, [device]))
    values = np.zeros(len(names), f"S{_LONGEST_VALUE}")
    queue = cl.CommandQueue(context, device)
    buffer = cl.Buffer(context, cl.mem_flags.COPY_HOST_PTR, hostbuf=values)
    PlainKernel(program, "probe")(queue, (1,), None, buffer)
    cl.enqueue_copy(queue, values, buffer)
    pairs = zip(names, values, strict=True)
    found = {name: value[1:].decode("latin-1") for name, value in pairs if value}
    # PoCL defines `max` as `_cl_max`, which is still the built-in function.
    return {name: name if builtin(name) else value for name, value in found.items()}
