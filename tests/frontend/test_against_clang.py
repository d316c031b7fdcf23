"""The tree means what clang takes the source to mean."""

import os
import random
import re
from dataclasses import replace
from pathlib import Path

import clang_oracle
import corpus
import pytest

import cltrans
from cltrans.syntax import tree
from cltrans.syntax import types as t
from cltrans.syntax.builtins import builtin
from cltrans.syntax.builtins.table import EXTENSIONS, ROWS
from cltrans.syntax.printer.declarators import type_name
from cltrans.syntax.visit import find

HERE = Path(__file__).parent
PACKAGES = list(corpus.FOLDERS)


@pytest.fixture(autouse=True)
def _clang(tool):
    tool("clang-15")


def test_syntax_of_1_2():
    assert clang_oracle.check_unit(corpus.Unit("syntax", HERE / "syntax.cl", ())) > 300


def test_syntax_of_2_0():
    path, options = HERE / "syntax_2_0.cl", ["-cl-std=CL2.0"]
    result = cltrans.transform(path, ["widen:width=4"], options=options)
    clang_oracle.clang(result.source, "-fsyntax-only", *options)
    assert [remark.kernel for remark in result.remarks if remark.applied] == ["plain"]
    expanded = cltrans.transform(path, options=options).expanded_source
    assert clang_oracle.ir(expanded, options) == clang_oracle.ir(path, options)
    module = clang_oracle.module_of(path, options)
    typed = module.items[: module.items.index(module.functions["piped"])]
    assert clang_oracle.check_types(replace(module, items=typed), options) > 40


@pytest.fixture(scope="module")
def units():
    try:
        return corpus.load()
    except (SystemExit, OSError) as error:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(f"no corpus: {error}")


def sample(units, package):
    own = [unit for unit in units if unit.name.startswith(package)]
    return own[1 :: max(len(own) // 4, 1)]


@pytest.mark.parametrize("package", PACKAGES)
def test_published_kernels(units, package):
    assert sum(clang_oracle.check_unit(unit) for unit in sample(units, package)) > 0


@pytest.mark.parametrize(
    "package", [pytest.param(x, marks=[pytest.mark.slow] * (x == "pyfai")) for x in PACKAGES]
)
@pytest.mark.thorough
def test_published_kernels_still_compile_when_widened(units, package):
    for unit in sample(units, package):
        result = cltrans.transform(unit.path, ["widen:width=4"], options=list(unit.options))
        assert not any("would not be valid" in remark.message for remark in result.remarks)
        clang_oracle.clang(result.source, "-fsyntax-only", f"-I{unit.path.parent}", *unit.options)


SCALARS = [scalar.name for scalar in (t.BOOL, *t.INTEGERS, t.FLOAT, t.DOUBLE)]
VARIABLES = [*SCALARS, *(name + "4" for name in SCALARS[1:]), "size_t"]
OPERATORS = "+ - * / % & | ^ << >> < == && || ,".split()
FUNCTIONS = {
    "abs": 1,
    "sqrt": 1,
    "isnan": 1,
    "min": 2,
    "pow": 2,
    "ldexp": 2,
    "clamp": 3,
    "select": 3,
}
LITERALS = "1 1u 1L 0x80000000 4294967296 1.0 1.0f 'a' true INT_MAX UINT_MAX FLT_MAX".split()


def random_expression(rng, depth):
    def operand():
        return random_expression(rng, depth - 1)

    if depth == 0:
        return rng.choice([f"v_{rng.choice(VARIABLES)}"] * 3 + [rng.choice(LITERALS)])
    name = rng.choice(list(FUNCTIONS))
    return rng.choice([
        *[lambda: f"({operand()} {rng.choice(OPERATORS)} {operand()})"] * 4,
        lambda: f"({rng.choice('+-!~')}{operand()})",
        lambda: f"(v_int ? {operand()} : {operand()})",
        lambda: f"(v_int4 ? {operand()} : {operand()})",
        lambda: f"(({rng.choice(SCALARS)}){operand()})",
        lambda: f"(v_{rng.choice(VARIABLES)} {rng.choice(OPERATORS[:10])}= {operand()})",
        lambda: f"{name}({', '.join(operand() for _ in range(FUNCTIONS[name]))})",
    ])()  # fmt: skip


def accepted_by_clang(lines):
    """The lines in which clang finds no error."""
    try:
        clang_oracle.clang("\n".join(lines), "-fsyntax-only", "-ferror-limit=0", "-cl-std=CL2.0")
        return lines
    except clang_oracle.Rejected as rejection:
        bad = {int(line) for line in re.findall(r"<stdin>:(\d+):\d+: error", rejection.log)}
    return [line for number, line in enumerate(lines, 1) if number not in bad]


def test_types_of_generated_expressions():
    rng = random.Random(1)
    head = f"void f({', '.join(f'{name} v_{name}' for name in VARIABLES)}) {{"
    body = [f"{random_expression(rng, rng.randint(1, 3))};" for _ in range(9000)]
    lines = accepted_by_clang([head, *body, "}"])
    assert len(lines) > 2000
    assert clang_oracle.check_types(clang_oracle.module_of("\n".join(lines))) > 10_000


def test_every_overload_of_the_table_exists_and_has_its_result_type():
    lines = ["#pragma OPENCL EXTENSION cl_khr_fp16 : enable"]
    for name in sorted({name for row in ROWS if row not in EXTENSIONS for name in row[-1].split()}):
        for overload in builtin(name).overloads:
            given = overload.parameters
            if None not in given and name != "printf" and "_explicit" not in name:
                listed = ", ".join(_parameter(name, type_, n) for n, type_ in enumerate(given))
                call = f"{name}({', '.join(f'p{n}' for n in range(len(given)))})"
                lines.append(f"void f{len(lines)}({listed or 'void'}) {{ {call}; }}")
    accepted = accepted_by_clang(lines)
    missing = sorted(set(lines) - set(accepted))
    assert not missing, "\n".join(missing[:30])
    module = clang_oracle.module_of("\n".join(accepted), ["-cl-std=CL2.0"])
    assert all(call.type != t.UNKNOWN for call in find(module, tree.Call))
    clang_oracle.check_types(module, ["-cl-std=CL2.0"])


def _parameter(function, type_, position):
    space = "__global " * isinstance(type_, t.Pointer)
    access = "__write_only " * (function.startswith("write_image") and position == 0)
    return f"{space}{access}{type_name(type_)} p{position}"
