"""Converting pycparser's declarations into symbols and types."""

import re
from dataclasses import replace
from typing import Any

from pycparser import c_ast

from cltrans.frontend.parser.expressions import ExpressionReader
from cltrans.frontend.parser.grammar import Piece, innermost
from cltrans.frontend.parser.retag import ACCESSES, SPACES
from cltrans.syntax import limits, tree
from cltrans.syntax import types as t
from cltrans.syntax.arithmetic import INTEGERS
from cltrans.syntax.builtins import TYPE_NAMES
from cltrans.syntax.check import initialized
from cltrans.syntax.evaluate import integer_value
from cltrans.syntax.printer.declarators import type_name
from cltrans.syntax.symbols import Constant, Signature, Symbol, Typedef, Variable
from cltrans.syntax.visit import walk

_INTEGER_WORDS = {"char": 8, "short": 16, "": 32, "long": 64, "long long": 128}
_VECTOR_ATTRIBUTE = re.compile(r"ext_vector_type\w*\s*\(\s*(2|3|4|8|16)\s*\)")
_RETYPING_ATTRIBUTE = re.compile(r"\b_*(vector_size|mode|address_space|ext_vector_type)_*\b")


class DeclarationReader(ExpressionReader):
    def declaration(self, piece: Piece) -> tree.Declaration:
        """A declaration of variables, members or typedefs."""
        nodes = [node for node in piece.inner if not isinstance(node, c_ast.Pragma)]
        first = nodes[0]
        is_bare = first.name is None and not isinstance(first.type, c_ast.TypeDecl)
        base, definition = self.base(first.type if is_bare else innermost(first).type)
        declarators = () if is_bare else tuple(self._declarator(node, base) for node in nodes)
        return self.as_parsed(
            tree.Declaration(
                declarators,
                self.specifiers(first),
                definition,
                base if is_bare else None,
                origin=self.origin(piece.first, piece.last),
            )
        )

    def specifiers(self, node: Any) -> tuple[str, ...]:
        words = [*node.storage, *getattr(node, "funcspec", ())]
        return (*words, *([] if isinstance(node, c_ast.Typedef) else _attributes(node.quals)))

    def _declarator(self, node: Any, base: t.Type) -> tree.Declarator:
        first, last = self.grammar.extents.get(innermost(node), (node.coord, node.coord))
        if getattr(node, "bitsize", None) is not None:
            raise self.tokens[first or 0].error("OpenCL C has no bit-fields")
        symbol = self.symbol(node, base)
        self.names[node.name] = symbol
        value = None
        if getattr(node, "init", None) is not None:
            written = self.expression(node.init)
            last = written.origin.last if written.origin else last
            value = initialized(written, symbol.type)
            for part in walk(value, lambda n: isinstance(n, tree.InitList | tree.Designated)):
                self.as_parsed(part)
            if isinstance(symbol.type, t.Array) and symbol.type.length is None:
                length = value.type.length if isinstance(value.type, t.Array) else None
                symbol = replace(symbol, type=replace(symbol.type, length=length))
                self.names[node.name] = symbol
        return self.as_parsed(tree.Declarator(symbol, value, origin=self.origin(first, last)))

    def symbol(self, node: Any, base: t.Type) -> Symbol:
        if isinstance(hole := (self.holes or {}).get(node.name), Symbol):
            return hole
        if getattr(node, "align", None):
            raise self.unsupported("_Alignas", node.coord)
        own = self.trailing_attributes(node)
        every = (*_attributes(node.quals), *own)
        if isinstance(node, c_ast.Typedef):
            return Typedef(node.name, self.derived(node.type, base), every)
        if any(map(_RETYPING_ATTRIBUTE.search, every)):
            base = t.Unknown(type_name(base))
        return Variable(node.name or "", self.derived(node.type, base), own)

    def trailing_attributes(self, node: Any) -> tuple[str, ...]:
        """The attributes after the declarator, and after any `*` in it."""
        found, part = [], node.type
        while not isinstance(part, c_ast.TypeDecl):
            found += _attributes(part.quals) if isinstance(part, c_ast.PtrDecl) else []
            part = part.type
        return (*found, *self.grammar.attributes.get(part, ()))

    def type_name(self, node: Any) -> t.Type:
        if _attributes(node.quals) or self.trailing_attributes(node):
            raise self.unsupported("an attribute in a type's name", node.coord)
        return self.derived(node.type, self.named_base(node))

    def named_base(self, node: Any) -> t.Type:
        """The base type, in a place where the tree cannot hold a definition."""
        named = innermost(node).type
        base, definition = self.base(named)
        if definition:
            raise self.unsupported(f"defining a {definition.keyword} here", named.coord)
        return base

    def derived(self, node: Any, base: t.Type) -> t.Type:
        type_ = self._derived(node, base)
        if t.depth(type_) > limits.TYPE_DEPTH:
            raise limits.type_too_deep(self.tokens[node.coord or 0])
        return type_

    def _derived(self, node: Any, base: t.Type) -> t.Type:
        match node:
            case c_ast.TypeDecl():
                if "_Atomic" in node.quals:
                    raise self.unsupported("_Atomic", node.coord or 0)
                if "pipe" in node.quals:
                    return t.Unknown(f"pipe {getattr(base, 'name', '')}").qualified(
                        _qualifiers(node.quals)
                    )
                return base.qualified(_qualifiers(node.quals))
            case c_ast.PtrDecl():
                return t.Pointer(self.derived(node.type, base), qualifiers=_qualifiers(node.quals))
            case c_ast.ArrayDecl():
                bound = None if node.dim is None else self.expression(node.dim)
                length = integer_value(bound) if bound else None
                return t.Array(self.derived(node.type, base), length, bound)
        raise self.tokens[node.coord or 0].error("OpenCL C has no pointers to functions")

    def base(self, node: Any) -> tuple[t.Type, tree.Definition | None]:
        if isinstance(node, c_ast.Struct | c_ast.Union):
            return self._record(node)
        if isinstance(node, c_ast.Enum):
            return self._enum(node)
        if not isinstance(node, c_ast.IdentifierType):
            raise self.unsupported("this type", node.coord)
        name = node.names[0]
        if len(node.names) == 1:
            if isinstance(hole := (self.holes or {}).get(name), t.Type):
                return hole, None
            if isinstance(symbol := self.lookup(name), Typedef):
                return _meaning(symbol), None
            if name in TYPE_NAMES or name == "_Bool":
                return TYPE_NAMES.get(name, t.BOOL), None
        size = " ".join(word for word in node.names if word not in ("signed", "unsigned", "int"))
        if size not in _INTEGER_WORDS:
            raise self.tokens[node.coord].error(f"'{' '.join(node.names)}' is not a type")
        integer = (t.unsigned if "unsigned" in node.names else t.signed)(_INTEGER_WORDS[size])
        return replace(integer, alias=Typedef(" ".join(node.names), integer)), None

    def _definition(self, node: Any, keyword: str, members: list[tree.Node]) -> tree.Definition:
        attributes = tuple(self.grammar.attributes.get(node, ()))
        origin = self.origin(*self.grammar.extents[node])
        return self.as_parsed(
            tree.Definition(keyword, node.name, tuple(members), attributes, origin=origin)
        )

    def _record(self, node: Any) -> tuple[t.Type, tree.Definition | None]:
        keyword = "struct" if isinstance(node, c_ast.Struct) else "union"
        tags = self.tags if node.decls is None else self.tags.maps[0]
        record = tags.get(node.name) if node.name else None
        if not isinstance(record, t.Record):
            record = self.tags[node.name or ""] = t.Record(t.Layout(keyword, node.name))
        if node.decls is None:
            return record, None
        outer, self.names = self.names, self.names.new_child()
        members = [self.declaration(p) for p in node.decls if _declares(p)]
        inside, self.names = self.names.maps[0], outer
        self.names.update({name: s for name, s in inside.items() if isinstance(s, Constant)})
        fields = [
            pair
            for member in members
            for pair in [(d.symbol.name, d.symbol.type) for d in member.declarators]
            or _anonymous(member)
        ]
        if any(_holds(type_, record) for _, type_ in fields) or record.layout.fields is not None:
            raise self.tokens[node.coord].error(f"this {keyword} holds itself or is defined twice")
        definition = self._definition(node, keyword, list(members))
        attributed = any(m.specifiers or any(d.symbol.attributes for d in m.declarators)
                         for m in members)  # fmt: skip
        record.layout.fields = fields
        record.layout.depth = 1 + max((t.depth(type_) for _, type_ in fields), default=0)
        if record.layout.depth > limits.TYPE_DEPTH:
            raise limits.type_too_deep(self.tokens[node.coord])
        record.layout.natural = not (attributed or definition.attributes or self.packs)
        return record, definition

    def _enum(self, node: Any) -> tuple[t.Type, tree.Definition | None]:
        if node.values is None:
            if node.name not in self.tags:
                raise self.tokens[node.coord].error(f"'enum {node.name}' is not declared")
            return self.tags[node.name], None
        members: list[tree.Declarator] = []
        values: list[int | None] = [-1]
        for item in node.values.enumerators:
            if isinstance(item, c_ast.Pragma):
                continue
            given = None if item.value is None else self.expression(item.value)
            following = None if values[-1] is None else values[-1] + 1
            values.append(integer_value(given) if given else following)
            fits = [s for s in (t.INT, t.UINT) if s.limits[0] <= (values[-1] or 0) <= s.limits[1]]
            constant = Constant(item.name, fits[0] if fits else t.UNKNOWN, value=values[-1])
            self.names[item.name] = constant
            last = given.origin.last if given and given.origin else item.coord
            given = given and initialized(given, constant.type)
            declarator = tree.Declarator(constant, given, origin=self.origin(item.coord, last))
            members.append(self.as_parsed(declarator))
        definition = self._definition(node, "enum", list(members))
        known = [value for value in values[1:] if value is not None]
        fitting = (
            s
            for s in (t.UINT, t.INT)
            if all(INTEGERS.converted(value, s) == value for value in known)
        )
        type_: t.Type = next(fitting, t.UNKNOWN)
        if len(known) < len(members) or definition.attributes:
            type_ = t.UNKNOWN
        if type_ == t.UNKNOWN:
            # An enumerator past `int` takes the type of the whole enum.
            for symbol in (each.symbol for each in members if each.symbol.type == t.UINT):
                self.names[symbol.name] = replace(symbol, type=t.UNKNOWN)
        if node.name:
            type_ = self.tags[node.name] = replace(type_, alias=Typedef(f"enum {node.name}", type_))
        return type_, definition

    def signature(self, node: Any) -> tuple[Signature, tuple[tree.Parameter, ...]]:
        """A function's symbol and parameters."""
        function = node.type
        listed = function.args.params if function.args else []
        for each in listed:
            if isinstance(each, c_ast.ID):
                raise self.tokens[each.coord].error(f"unknown type name '{each.name}'")
            if isinstance(each, c_ast.EllipsisParam):
                raise self.tokens[each.coord].error("OpenCL C has no variadic functions")
        with self.nested():
            parameters = [self._parameter(each) for each in listed]
        parameters = [parameter for parameter in parameters if parameter.symbol.type != t.VOID]
        result = self.derived(function.type, self.named_base(node))
        attributes = (*_attributes(node.quals), *self.trailing_attributes(node))
        types = tuple(parameter.symbol.type for parameter in parameters)
        name = (self.holes or {}).get(node.name, node.name)
        return Signature(str(name), result, attributes, types), tuple(parameters)

    def _parameter(self, node: Any) -> tree.Parameter:
        symbol = self.symbol(node, self.named_base(node))
        assert isinstance(symbol, Variable)
        bound = symbol.type.bound if isinstance(symbol.type, t.Array) else None
        if isinstance(symbol.type, t.Array):
            qualifiers = _qualifiers(getattr(node.type, "dim_quals", []))
            symbol = replace(symbol, type=t.Pointer(symbol.type.element, qualifiers=qualifiers))
        if leading := _attributes(node.quals):
            symbol = replace(symbol, attributes=(*leading, *symbol.attributes))
        self.names[node.name or ""] = symbol
        return self.as_parsed(
            tree.Parameter(symbol, bound, origin=self.origin(*self.grammar.extents[node]))
        )


def _declares(piece: Piece) -> bool:
    return isinstance(piece.inner[0], c_ast.Decl)


def _anonymous(member: tree.Declaration) -> list[tuple[str, t.Type]]:
    """The member that a declaration with no name makes, if any.

    With no declarator, only a struct or union that has no tag makes a member.
    """
    is_untagged = member.definition is not None and member.definition.tag is None
    return [("", member.bare)] if is_untagged and isinstance(member.bare, t.Record) else []


def _holds(type_: t.Type, record: t.Record) -> bool:
    while isinstance(type_, t.Array):
        type_ = type_.element
    return isinstance(type_, t.Record) and (type_ == record or type_.layout.fields is None)


def _attributes(words: list[str]) -> list[str]:
    return [word for word in words if word.startswith("__attribute__")]


def _qualifiers(words: list[str]) -> t.Qualifiers:
    if not words:
        return t.UNQUALIFIED
    space = next((word for word in words if word in (*SPACES, "generic")), None)
    access = next((word for word in words if word in ACCESSES), None)
    return t.Qualifiers(space, "const" in words, "volatile" in words, "restrict" in words, access)


def _meaning(typedef: Typedef) -> t.Type:
    """The type that a typedef's name stands for, which an attribute may have changed."""
    type_, attributes = typedef.type, " ".join(typedef.attributes)
    found = _VECTOR_ATTRIBUTE.search(attributes)
    if found and type_ in (*t.INTEGERS, *t.FLOATS) and isinstance(type_, t.Scalar):
        type_ = t.Vector(type_, int(found[1]), qualifiers=type_.qualifiers)
    elif _RETYPING_ATTRIBUTE.search(attributes):
        type_ = t.UNKNOWN
    return replace(type_, alias=typedef)
