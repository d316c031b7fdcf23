"""Damaging OpenCL C, mostly so that it gets past the parser and reaches what lies behind."""

import re
from random import Random

from mutation.text import (
    ANY_TEXT,
    change_lines,
    change_number,
    decoded,
    encoded,
    joined,
    some_token,
    tokens_of,
)

_TYPES = """
    void bool char uchar short int uint long ulong half float double size_t float2 float3 float4
    int4 uchar16 double8 image2d_t sampler_t event_t atomic_int queue_t int* struct{int/**/x;}
""".split()
_QUALIFIERS = """
    const volatile restrict static extern inline typedef unsigned long __global __local __constant
    __private __kernel __read_only pipe struct union enum _Atomic _Alignas(8) register _Complex
    __attribute__((aligned(64))) __attribute__((packed)) __attribute__((overloadable))
    __attribute__((ext_vector_type(5))) __attribute__((reqd_work_group_size(0,1,1)))
""".split()
_OPERATORS = "+ - * / % << >> < <= == != & | ^ && || = += -= *= /= %= <<= , ?:".split()
_FUNCTIONS = """
    min max clamp abs select any dot sincos vload4 vstore2 convert_int as_float atomic_add mad24
    get_global_id get_local_id get_local_size get_group_id barrier printf shuffle to_global sizeof
""".split()
# `@` stands for the name that is replaced, and `$` for any of the source.
_EXPRESSIONS = """
    &@ *@ -@ !@ ~@ @++ --@ @[$] @[0][0] $[@] @.x @.s01 @.hi @->x @() (@,$) (@=$) ($?@:$) (@?$:0)
    ($&&@) (@/0) (@<<99) sizeof(@) vec_step(@) (void)@ (bool)@ (float)@ (long)@ (int*)@ (int4)(@)
    (__local/**/int*)@ (int){@} (int[]){@,$} (int[$]){0} ({@;}) "text" 'c' 1.5f 1.0h 1ULL NULL true
    min(@,$) get_global_id(@) get_local_id(0) atomic_inc(@) vload2(0,@) __LINE__ {@} {} {[3]=@}
    {.x=@} {[-1]=@} sizeof(int[@]) __builtin_expect(@,0)
""".split()
_STATEMENTS = """
    break; | continue; | return; | return $; | goto end; | end: | case 1: | default: | ; | {}
    if ($) | else | while ($) | for (;;) | do | switch ($) | if ($) return; | if ($) break;
    switch ($) { case 0: $++; default: break; } | do { $++; } while ($); | barrier(1);
    int $; | int $ = $; | int $[$]; | int $[0]; | int $[-1]; | int $[]; | int $[99] = {$};
    float $[1 << 30][1 << 30]; | __local int $[64][32]; | __local int $; | int *$ = &$;
    typedef int $; | typedef int $[$]; | struct $; | struct $ { int x; } $; | struct {} $[99];
    enum { $ }; | enum $ { $ = $ }; | union { int x; float y[30]; } $ = {1}; | int $(int); | int;
    char $[] = "text"; | void $[99]; | _Static_assert($, ""); | asm(""); | int (^$)(void);
    _Pragma("unroll") | $ = $; | $; | $($);
"""
_DIRECTIVES = """
    if $ | if | if defined( | ifdef $ | ifndef $ | elif 1 | else | endif | define $ | define $ $ $
    define $(x) x ## $ | define $(...) #__VA_ARGS__ | define $(a, a | define $ ( | undef $
    include "input.cl" | include <$> | include $ | include "." | line 0 | line $ | 7 "x" | error
    pragma once | pragma unroll $ | pragma pack(1) | pragma push_macro("$") | pragma pop_macro("$")
    pragma OPENCL FP_CONTRACT OFF | if __has_include("$") | if 1 << -1 | if '\\777'
"""
_NAME = r"(?!(?:if|else|for|while|do|return|const|define|__\w+|KERNEL|" + "|".join(_TYPES[:-2])
_NAME += r")$)[A-Za-z_]"
_OPERAND = re.compile(rf"{_NAME}|\d")
_CLOSING = {"(": ")", "[": "]", "{": "}"}


def _one_of(table: str, rng: Random) -> str:
    return rng.choice(re.split(r"\n| \| ", table.strip())).strip()


def _operands(tokens: list[str]) -> list[int]:
    """The names and numbers that follow an operator or a bracket, and are not called."""
    words = [(at, token) for at, token in enumerate(tokens) if token.strip()]
    return [
        at
        for (_, before), (at, token), (_, after) in zip(words, words[1:], words[2:], strict=False)
        if before[-1:] in "+-/%=<>[(&|^?" and after != "(" and _OPERAND.match(token)
    ]


def _filled(template: str, tokens: list[str], at: int, rng: Random) -> str:
    near = tokens[max(at - 60, 0) : at + 10]  # which are likely to be in scope
    names = [near[n] for n in _operands(near) if near[n].isidentifier()] or ["n"]
    return re.sub(r"\$", lambda _: rng.choice(names), template)


def change_word(data: bytes, rng: Random) -> bytes:
    """For another of its kind."""
    tokens = tokens_of(data)
    pattern, new = rng.choice([
        (f"({'|'.join(_TYPES[:-2])})$", rng.choice(_TYPES)),
        (f"({'|'.join(_TYPES[:-2])})$", rng.choice(_QUALIFIERS) + " @"),
        (r"(__\w+|const)$", rng.choice(["", *_QUALIFIERS])),
        (r"[-+*/%<>=&|^]", rng.choice(_OPERATORS)),
        (r"get_|vload|vstore|atom|convert|min$|max$|barrier", rng.choice(_FUNCTIONS)),
        (_NAME, "$"),
    ])  # fmt: skip
    at = some_token(tokens, rng, pattern)
    tokens[at] = _filled(new, tokens, at, rng).replace("@", tokens[at])
    return joined(tokens)


def change_expression(data: bytes, rng: Random) -> bytes:
    tokens = tokens_of(data)
    at = rng.choice(_operands(tokens) or [0])
    tokens[at] = _filled(rng.choice(_EXPRESSIONS), tokens, at, rng).replace("@", tokens[at])
    return joined(tokens)


def add_statement(data: bytes, rng: Random) -> bytes:
    tokens = tokens_of(data)
    at = some_token(tokens, rng, rng.choice([";", ";", "{", "}"]))
    is_directive = rng.random() < 0.25
    new = f"\n#{_one_of(_DIRECTIVES, rng)}\n" if is_directive else f" {_one_of(_STATEMENTS, rng)}"
    tokens[at] += _filled(new, tokens, at, rng)
    return joined(tokens)


def _group(tokens: list[str], rng: Random, opening: str) -> slice:
    start, depth = some_token(tokens, rng, re.escape(opening)), 0
    for at in range(start, len(tokens)):
        depth += (tokens[at] == opening) - (tokens[at] == _CLOSING[opening])
        if depth <= 0:
            break
    return slice(start, at + 1)


def change_group(data: bytes, rng: Random) -> bytes:
    """What stands in a pair of brackets is dropped, repeated, nested or replaced by another's."""
    tokens, opening = tokens_of(data), rng.choice("(([{")
    group, other = _group(tokens, rng, opening), _group(tokens, rng, opening)
    own, depth = tokens[group], rng.choice([1, 1, 1, 30, 1100])
    nested = [opening * depth, *own, _CLOSING[opening] * depth]
    tokens[group] = rng.choice(
        [[], own[:1] + own[-1:], own[1:-1], own * 2, nested, tokens[other], tokens[other]]
    )
    return joined(tokens)


def one_kernel(data: bytes, rng: Random) -> bytes:
    """A paragraph of a long file, with the directives and the earlier paragraphs that it needs."""
    paragraphs = re.split(r"(?<=\n)\n(?=\S)", decoded(data))
    kernels = [at for at, each in enumerate(paragraphs) if re.search("(?i)kernel|FIXED|DECL", each)]
    last = rng.choice(kernels or [len(paragraphs) - 1])
    kept = [paragraphs[last]]
    for paragraph in reversed(paragraphs[:last]):
        heads = re.sub(r"(?m)^\s.*|//.*|\(.*", "", paragraph)
        defined = set(re.findall(r"(?m)(\w+)\W*$", heads)) - {"KERNEL", "FIXED", "DECLINED"}
        is_used = defined & set(re.findall(r"\w+", "".join(kept)))
        if is_used or re.search(r"(?m)^(#|typedef|struct|enum|_*constant)", paragraph):
            kept.insert(0, paragraph)
    return encoded(re.sub(r"(?m)^//.*\n", "", "\n".join(kept)))


MEANING = (*[change_word, change_expression, add_statement] * 2, change_number, change_lines)
SOURCE = (*ANY_TEXT, *MEANING, change_group)
