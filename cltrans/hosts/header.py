"""A C99 and C++ header with the source in it, and functions that launch its plans."""

import re
from collections.abc import Iterator, Sequence
from hashlib import sha256
from textwrap import fill

from cltrans.errors import UsageError
from cltrans.hosts.builds import Build
from cltrans.hosts.c_runtime import runtime_text
from cltrans.hosts.steps import kinds_of, most_arguments, steps_of
from cltrans.location import encode
from cltrans.plan.parameters import Parameter
from cltrans.plan.variants import LaunchPlan

_NOTICE = "/* Written by cltrans. Edit the OpenCL C, not this. */"
_MARKER = "cltrans_source_"
_LONGEST_LITERAL = 1000  # bytes; compilers need take no more than 4,095
_ESCAPES = {ord(c): "\\" + c for c in '"\\?'} | {ord("\n"): "\\n", ord("\t"): "\\t"}

_PROGRAM = """\
/* Options come after those that the source was transformed with. A null device means all. */
static inline cl_program {prefix}_build(cl_context context, cl_device_id device,
        const char *options, cl_int *error)
{{
    static const cltrans_audience audiences[] = {{
{audiences}        {{0, 0, "", NULL}}
    }};
    const char *const *source = cltrans_source_for(context, device, audiences);
    return cltrans_build_either(context, device, source ? source : {otherwise}, {original},
                                {prefix}_options, options, error);
}}
"""
_KERNEL = """\
static inline cltrans_kernel *{prefix}_create_{kernel}(cl_program program, cl_int *error)
{{
{tables}
{choices}    return cltrans_create_kernel(program, &plan_0, error);
}}

static inline cl_int {prefix}_launch_{kernel}(cl_command_queue queue, cltrans_kernel *kernel,
        cl_uint rank, const size_t *offset, const size_t *global_size, const size_t *local_size,
{parameters}        cl_uint wait_count, const cl_event *wait_list, cl_event *event)
{{
    cl_int status = CL_SUCCESS;
{settings}    return status ? status : cltrans_enqueue(queue, kernel, rank, offset, global_size,
                                             local_size, wait_count, wait_list, event);
}}
"""


def prefix_for(file_name: str) -> str:
    """What a header's C names start with: `image-ops.cl.h` gives `image_ops`."""
    stem = re.sub(r"[^A-Za-z0-9]+", "_", file_name.partition(".")[0]).strip("_")
    return stem if stem[:1].isalpha() and stem != "cltrans" else f"kernels_{stem}".rstrip("_")


def header_text(builds: Sequence[Build], prefix: str) -> str:
    """A program that has no marker, such as the original, gets the first build's plans."""
    if not re.fullmatch(r"[A-Za-z_][A-Za-z0-9_]*", prefix):
        raise UsageError(f"the prefix must be a name for C, not {prefix!r}")
    distinct = [each for at, each in enumerate(builds) if builds.index(each) == at]
    names = [f"{prefix}_source" + f"_{at}" * bool(at) for at in range(len(distinct))]
    marks = [f"\n__kernel void {_MARKER}{at}(void) {{}}\n" * bool(at) for at in range(len(names))]
    text = next(filter(None, (each.original for each in builds)), None)
    original = f"{prefix}_original" if text else "NULL"
    audiences = "".join(
        f"        {{{each.audience.type}, {each.audience.vendor:#x}, "
        f"{_literal(encode(each.audience.name))}, {names[distinct.index(each)]}}},\n"
        for each in builds
    )
    parts = [
        runtime_text(),
        f"static const char {prefix}_options[] = {_literal(encode(builds[0].options))};\n",
        *(
            _lines(name, x.source + mark)
            for name, x, mark in zip(names, distinct, marks, strict=True)
        ),
        *([_lines(original, text)] if text else []),
        _PROGRAM.format(
            prefix=prefix,
            audiences=audiences,
            original=original,
            otherwise=original if text else names[0],
        ),
        *(_kernel(prefix, name, distinct) for name in builds[0].plans),
    ]
    body = "\n".join(parts)
    # Of two headers with one prefix, the second must clash with the first and not be skipped.
    guard = f"CLTRANS_HEADER_{prefix}_{sha256(body.encode()).hexdigest()[:12]}"
    return f"{_NOTICE}\n#ifndef {guard}\n#define {guard}\n\n{body}\n#endif\n"


def _literal(data: bytes) -> str:
    spelled = (_ESCAPES.get(b) or (chr(b) if 32 <= b < 127 else f"\\{b:03o}") for b in data)
    return f'"{"".join(spelled)}"'


def _lines(name: str, text: str) -> str:
    """The text as an array of strings for `clCreateProgramWithSource`, ended by a null."""
    pieces = [
        line[at : at + _LONGEST_LITERAL]
        for line in encode(text).replace(b"\0", b" ").splitlines(keepends=True) or [b"\n"]
        for at in range(0, len(line), _LONGEST_LITERAL)
    ]
    listed = "".join(f"    {_literal(piece)},\n" for piece in pieces)
    return (
        f"enum {{ {name}_lines = {len(pieces)} }};\n"
        f"static const char *const {name}[] = {{\n{listed}    NULL\n}};\n"
    )


def _tables(plan: LaunchPlan, unfit_for: dict[str, set[str]], number: int) -> Iterator[str]:
    variants, lengths = [], []
    for at, variant in enumerate(plan.variants):
        steps, name = steps_of(plan, variant), f"steps_{number}_{at}"
        if steps:
            # Lines break between steps only.
            listed = ", ".join(str(step).replace(" ", "~") for step in steps)
            rows = fill(listed, 100, initial_indent=" " * 8, subsequent_indent=" " * 8,
                        break_on_hyphens=False).replace("~", " ")  # fmt: skip
            yield f"    static const cltrans_step {name}[] = {{\n{rows}\n    }};"
        entry = _literal(encode(variant.entry))
        platforms = sorted(unfit_for.get(variant.entry, ()))
        unfit = _literal(encode("".join(f"{each}\0" for each in platforms)))
        variants.append(
            f"        {{{entry}, {name if steps else 'NULL'}, {len(steps)}, {unfit}}},\n"
        )
        lengths.append(len(steps))
    yield f"    static const cltrans_variant variants_{number}[] = {{\n{''.join(variants)}    }};"
    sizes = f"{len(variants)}, {most_arguments(plan)}, {max(lengths)}"
    fields = f'"{kinds_of(plan)}", variants_{number}, {sizes}'
    yield f"    static const cltrans_plan plan_{number} = {{{fields}}};"


def _kernel(prefix: str, name: str, builds: Sequence[Build]) -> str:
    having = {at: each for at, each in enumerate(builds) if name in each.plans}
    if len({each.plans[name].parameters for each in having.values()}) > 1:
        raise UsageError(f"'{name}' takes other arguments on each target; give only one")
    typed = list(_typed(builds[0].plans[name].parameters))
    tables = (_tables(each.plans[name], each.unfit_for, at) for at, each in having.items())
    return _KERNEL.format(
        prefix=prefix,
        kernel=_c_name(name),
        tables="\n".join(line for each in tables for line in each),
        choices="".join(
            f'    if (cltrans_has_kernel(program, "{_MARKER}{at}"))\n'
            f"        return cltrans_create_kernel(program, &plan_{at}, error);\n"
            for at in list(having)[1:]
        ),
        parameters="".join(f"        {declared},\n" for declared, _ in typed),
        settings="".join(
            f"    status = status ? status : cltrans_set_arg(kernel, {at}, {passed});\n"
            for at, (_, passed) in enumerate(typed)
        ),
    )


def _typed(parameters: tuple[Parameter, ...]) -> Iterator[tuple[str, str]]:
    """For each parameter, its declaration in C and the last two arguments of `clSetKernelArg`."""
    for each in parameters:
        name = f"arg_{_c_name(each.name)}"
        length = each.length if each.length > 1 else ""
        value = each.element and f"cl_{each.element}{length}"
        kinds = {"buffer": "cl_mem", "image": "cl_mem", "sampler": "cl_sampler", "value": value}
        if type_ := kinds.get(each.kind):
            yield f"{type_} {name}", f"sizeof {name}, &{name}"
        elif each.kind == "local":
            yield f"size_t bytes_of_{name}", f"bytes_of_{name}, NULL"
        else:
            yield f"size_t bytes_of_{name}, const void *{name}", f"bytes_of_{name}, {name}"


def _c_name(name: str) -> str:
    return re.sub(r"[^A-Za-z0-9_]", lambda found: f"u{ord(found[0]):x}", name)
