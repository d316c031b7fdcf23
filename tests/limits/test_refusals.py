"""Past a limit, input is refused with its place. `benchmarks/scaling.py` shows how quickly."""

from pathlib import Path

import generated
import hostile
import pytest

import cltrans
from cltrans.syntax import limits

# Each takes a while, and differs from another only in a detail.
SLOW = {"after 100 kB", "assignments", "branches", "in a macro's argument", "negations in #if"}
SLOW |= {"subscripts", "initialisers", "unclosed"}


def refusal(source, **arguments):
    with pytest.raises(cltrans.SourceError) as caught:
        cltrans.transform(source, **arguments)
    assert caught.value.location
    return caught.value


@pytest.mark.parametrize(
    "name", [pytest.param(n, marks=[pytest.mark.slow] * (n in SLOW)) for n in hostile.CASES]
)
def test_hostile_input(name, tmp_path, monkeypatch):
    if name != "macro that doubles" and name not in SLOW:
        monkeypatch.setattr(limits, "CALL_TOKENS", 50_000)
    source, words = hostile.CASES[name]
    (tmp_path / "main.cl").write_text(source)
    assert words in refusal(tmp_path / "main.cl").message


def test_headers_that_double(tmp_path):
    (tmp_path / "0.h").write_text("")
    for level in range(40):
        (tmp_path / f"{level + 1}.h").write_text(f'#include "{level}.h"\n' * 2)
    assert "included more than 10,000 times" in refusal(tmp_path / "40.h").message


def test_many_calls_of_a_long_macro(monkeypatch):
    monkeypatch.setattr(limits, "MACRO_TOKENS", 5000)
    error = refusal(f"#define row{' 1,' * 500}\nconstant int a[] = {{\n" + "row\n" * 9 + "};")
    assert (error.location.line, error.message[-6:]) == (7, "in all")


def test_macros_that_nest_through_their_definitions():
    chain = "".join(f"#define m{k + 1} same(m{k})\n" for k in range(1001))
    assert "macro calls nest" in refusal(f"#define same(x) x\n{chain}m1001").message


def test_too_many_tokens(tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "TOKENS", 2000)
    (tmp_path / "part.h").write_text("int x;\n" * 200)
    (tmp_path / "main.cl").write_text('#include "part.h"\n' * 3)
    error = refusal(tmp_path / "main.cl")
    assert (error.location.line, error.message[-12:]) == (3, "2,000 tokens")


def test_an_endless_file_and_a_huge_header(tmp_path):
    with pytest.raises(cltrans.UsageError, match="larger than 32 MiB"):
        cltrans.transform(Path("/dev/zero"))
    with (tmp_path / "huge.h").open("wb") as file:
        file.truncate(limits.TEXT_BYTES + 1)
    assert "larger than 32 MiB" in refusal('#include "huge.h"', options=f"-I{tmp_path}").message


def test_a_chain_that_is_too_long_for_the_passes():
    assert "nests too deeply" in refusal("int x = 1" + " + 1" * limits.TREE_DEPTH + ";").message


def test_calls_that_nest_too_deeply_get_a_remark():
    (remark,) = cltrans.transform(generated.call_chain(1001, arrays=False), "widen").remarks
    assert (remark.applied, remark.message) == (False, "its calls nest more than 1,000 deep")


@pytest.mark.parametrize("line", ["typedef t{0} *t{1};", "typedef struct {{ t{0} a, b; }} t{1};"])
def test_types_nest_only_so_deep(line):
    def source(depth):
        lines = [line.format(k, k + 1) for k in range(depth)]
        return f"typedef char t0; {' '.join(lines)} enum {{ size = sizeof(t{depth}) }};"

    assert cltrans.transform(source(60)).expanded_source.count("typedef") == 61
    assert "nest more than 64 deep" in refusal(source(65)).message


def test_brackets_may_nest_to_the_limit():
    depth = limits.NESTING - 1
    value = "(" * depth + "1" + ")" * depth
    source = f"#if {value}\nint f(void) {{ {'{' * depth} return {value}; {'}' * depth} }}\n#endif"
    assert "return 1;" in cltrans.transform(source).expanded_source
