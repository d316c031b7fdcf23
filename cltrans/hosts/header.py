"""A C99 and C++ header with the source in it, and functions that launch its plans."""

import re
from collections.abc import Iterator
from hashlib import sha256
from textwrap import fill

from cltrans.errors import UsageError
from cltrans.hosts.c_runtime import runtime_text
from cltrans.hosts.embedding import self_contained
from cltrans.hosts.steps import kinds_of, most_arguments, steps_of
from cltrans.location import encode
from cltrans.pipeline import Result, for_any_driver
from cltrans.plan.parameters import Parameter
from cltrans.plan.variants import LaunchPlan

_NOTICE = "/* Written by cltrans. Edit the OpenCL C, not this. */"
_LONGEST_LITERAL = 1000  # bytes; compilers need take no more than 4,095
_ESCAPES = {ord(c): "\\" + c for c in '"\\?'} | {ord("\n"): "\\n", ord("\t"): "\\t"}

_PROGRAM = """\
/* Options come after those that the source was transformed with. A null device means all. */
static inline cl_program {prefix}_build(cl_context context, cl_device_id device,
        const char *options, cl_int *error)
{{
    return cltrans_build_either(context, device, {prefix}_source, {original},
                                {prefix}_options, options, error);
}}
"""
_KERNEL = """\
static inline cltrans_kernel *{prefix}_create_{kernel}(cl_program program, cl_int *error)
{{
{tables}
    static const cltrans_plan plan = {{"{kinds}", variants, {sizes}}};
    return cltrans_create_kernel(program, &plan, error);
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


def header_text(result: Result, prefix: str) -> str:
    if not re.fullmatch(r"[A-Za-z_][A-Za-z0-9_]*", prefix):
        raise UsageError(f"the prefix must be a name for C, not {prefix!r}")
    unit = result.trees().unit
    source, work = for_any_driver(result)
    has_original = source != unit.file.text and not any(
        plan.baseline for plan in result.plans.values()
    )
    original = f"{prefix}_original" if has_original else "NULL"
    options = _literal(encode(" ".join([*unit.options.macro_words, *unit.options.others])))
    parts = [
        runtime_text(),
        f"static const char {prefix}_options[] = {options};\n",
        _lines(f"{prefix}_source", self_contained(unit.reread(source))),
        *([_lines(original, self_contained(unit))] if has_original else []),
        _PROGRAM.format(prefix=prefix, original=original),
        *(_kernel(prefix, plan, work.unfit_for) for plan in work.plans.values()),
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


def _kernel(prefix: str, plan: LaunchPlan, unfit_for: dict[str, set[str]]) -> str:
    tables, variants, lengths = [], [], []
    for number, variant in enumerate(plan.variants):
        steps, name = steps_of(plan, variant), f"steps_{number}"
        if steps:
            # Lines break between steps only.
            listed = ", ".join(str(step).replace(" ", "~") for step in steps)
            rows = fill(listed, 100, initial_indent=" " * 8, subsequent_indent=" " * 8,
                        break_on_hyphens=False).replace("~", " ")  # fmt: skip
            tables.append(f"    static const cltrans_step {name}[] = {{\n{rows}\n    }};")
        entry = _literal(encode(variant.entry))
        platforms = sorted(unfit_for.get(variant.entry, ()))
        unfit = _literal(encode("".join(f"{each}\0" for each in platforms)))
        variants.append(
            f"        {{{entry}, {name if steps else 'NULL'}, {len(steps)}, {unfit}}},\n"
        )
        lengths.append(len(steps))
    tables.append(f"    static const cltrans_variant variants[] = {{\n{''.join(variants)}    }};")
    typed = list(_typed(plan.parameters))
    return _KERNEL.format(
        prefix=prefix,
        kernel=_c_name(plan.kernel),
        tables="\n".join(tables),
        kinds=kinds_of(plan),
        sizes=f"{len(variants)}, {most_arguments(plan)}, {max(lengths)}",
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
