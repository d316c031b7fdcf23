"""Asking a driver for the macros that it predefines and no query lists, such as `__clang__`."""

import re
from dataclasses import replace

import numpy as np
import pyopencl as cl
from pyopencl import Kernel as PlainKernel
from pyopencl import Program as PlainProgram

from cltrans.frontend.options import BuildOptions, Options
from cltrans.frontend.preprocess import undefined_in_conditions
from cltrans.location import SourceFile
from cltrans.target.properties import Target

_DRIVERS_OWN = re.compile(r"__(?!has_)\w+|(_CL|cl|CL|CLK|FP|POCL|PYOPENCL_USING)_\w+")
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
    target: Target, file: SourceFile, options: Options, context: cl.Context, device: cl.Device
) -> Target:
    """The target, with each of the driver's macros that the file tests. Most files test none."""
    asked: set[str] = set()
    while re.search(r"#\s*(if|include)", file.text):
        tested = undefined_in_conditions(file, BuildOptions.read(options), dict(target.macros))
        names = sorted(name for name in tested - asked if _DRIVERS_OWN.fullmatch(name))
        found = _probe(names, options, context, device) if names else []
        if not found:
            break
        asked.update(names)
        target = replace(target, macros=(*target.macros, *found))
    return target


def _probe(
    names: list[str], options: Options, context: cl.Context, device: cl.Device
) -> list[tuple[str, str]]:
    lines = "\n".join(
        f"#ifdef {name}\n    copy(TEXT({name}), out + {at * _LONGEST_VALUE});\n#endif"
        for at, name in enumerate(names)
    )
    # Some depend on the language version and on the maths flags.
    flags = sorted(flag for flag in BuildOptions.read(options).flags if flag.startswith("-cl-"))
    program = PlainProgram(context, _PROBE.format(room=_LONGEST_VALUE, lines=lines))
    program.build(flags, [device])
    values = np.zeros(len(names), f"S{_LONGEST_VALUE}")
    queue = cl.CommandQueue(context, device)
    buffer = cl.Buffer(context, cl.mem_flags.COPY_HOST_PTR, hostbuf=values)
    PlainKernel(program, "probe")(queue, (1,), None, buffer)
    cl.enqueue_copy(queue, values, buffer)
    pairs = zip(names, values, strict=True)
    return [(name, value[1:].decode("latin-1")) for name, value in pairs if value]
