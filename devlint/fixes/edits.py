"""Building blocks of fixes: positions, replacements, arguments, statements and imports."""

from __future__ import annotations

import re
import sys
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

from devlint.findings import Edit
from devlint.ir.definitions import Module
from devlint.ir.memo import remembered
from devlint.ir.terms import (
    Attribute,
    Call,
    Either,
    Format,
    Imported,
    Name,
    Operation,
    Run,
    Store,
    Term,
    written_parts,
)
from devlint.project.names import outer_value, qualified

if TYPE_CHECKING:
    import libcst as cst

_STRING = re.compile(r"""("|')(?:\\.|(?!\1).)*\1""")


def span(term: Term, node: cst.CSTNode | None = None) -> tuple[int, int]:
    """The offsets of a term, or of a node in the same body, without parentheses around it."""
    return term.run.fragment.span(node or term.node)


def outer_span(term: Term) -> tuple[int, int]:
    """The offsets of a term with the parentheses around it."""
    node: Any = term.node
    if not getattr(node, "lpar", None):
        return span(term)
    return span(term, node.lpar[0])[0], span(term, node.rpar[-1])[1]


def source(term: Term) -> str:
    """The term as written, so that it can stand anywhere."""
    start, end = outer_span(term)
    text = term.run.module.syntax.text[start:end]
    return f"({text})" if "\n" in text and text[-1] not in ")]" else text


def focus(term: Term) -> tuple[int, int]:
    """What a finding underlines: in a chain over several lines, only the last link."""
    start, end = span(term)
    if isinstance(term, Call) and isinstance(term.function, Attribute):
        method = _method_span(term)[0]
        if "\n" in term.run.module.syntax.text[start:method]:
            return method, end
    return start, end


def edit(module: Module, start: int, end: int, text: str) -> Edit:
    """Replace the text between two offsets of the file."""
    return Edit(*module.syntax.position(start), *module.syntax.position(end), text)


def covers_comment(change: Edit, module: Module) -> bool:
    start = module.syntax.offset(change.line, change.column)
    removed = module.syntax.text[start : module.syntax.offset(change.end_line, change.end_column)]
    comments = re.findall("#.*", _STRING.sub("", removed))
    return any(comment not in change.text for comment in comments)


def replace(term: Term, text: str) -> Edit:
    return edit(term.run.module, *span(term), text)


def before(term: Term, text: str) -> Edit:
    start = outer_span(term)[0]
    return edit(term.run.module, start, start, text)


def after(term: Term, text: str) -> Edit:
    end = outer_span(term)[1]
    return edit(term.run.module, end, end, text)


def append(term: Term, suffix: str) -> tuple[Edit, ...]:
    """Put `.x` or `(...)` after a term, with the parentheses that this needs."""
    if isinstance(term, Operation | Either) and not getattr(term.node, "lpar", None):
        return before(term, "("), after(term, f"){suffix}")
    return (after(term, suffix),)


def _method_span(call: Call) -> tuple[int, int]:
    node: Any = call.function.node
    return span(call, node.attr)


def rename_method(call: Call, name: str) -> Edit:
    return edit(call.run.module, *_method_span(call), name)


def replace_method_call(call: Call, text: str) -> Edit:
    """Replace `name(arguments)` in `receiver.name(arguments)`."""
    return edit(call.run.module, _method_span(call)[0], span(call)[1], text)


def _f_strings_around(at: Term) -> Iterator[Term]:
    return iter(_f_strings_by_part(at.run).get(at, ()))


@remembered
def _f_strings_by_part(run: Run) -> dict[Term, list[Term]]:
    found: dict[Term, list[Term]] = {}
    for text in (term for term in run.terms if isinstance(term, Format)):
        for part in written_parts(text):
            found.setdefault(part, []).append(text)
    return found


def is_in_an_f_string(at: Term) -> bool:
    return any(_f_strings_around(at))


def quoted_for(at: Term, text: str) -> str:
    """`text` with its quotes swapped, if it goes into an f-string that they would end."""
    if '"' not in text and "'" not in text:
        return text
    around = _f_strings_around(at)
    clashes = any(at.run.fragment.code(term.node).rstrip(")")[-1] in text for term in around)
    return text.translate(str.maketrans("'\"", "\"'")) if clashes else text


def add_argument(call: Call, text: str) -> tuple[Edit, ...]:
    """Add a last argument, on a line of its own if the others have theirs."""
    text = quoted_for(call, text)
    if not call.arguments:
        end = span(call)[1] - 1
        return (edit(call.run.module, end, end, text),)
    last = call.arguments[-1]
    value = last.value if last.value.node is last.node.value else None
    node: Any = last.node.value
    end = outer_span(value)[1] if value else span(call, node.rpar[-1] if node.rpar else node)[1]
    if getattr(last.value, "kind", "") == "generator" and not node.lpar:
        return before(last.value, "("), edit(call.run.module, end, end, f"), {text}")
    file = call.run.module.syntax.text
    start = span(call, last.node)[0]
    indent = file[file.rfind("\n", 0, start) + 1 : start]
    rest = re.compile(r"[ \t]*,[ \t]*(#.*)?\n").match(file, end)
    if rest and not indent.strip():
        return (edit(call.run.module, rest.end(), rest.end(), f"{indent}{text},\n"),)
    return (edit(call.run.module, end, end, f", {text}"),)


def statement_lines(term: Term) -> tuple[int, int, str] | None:
    """The whole lines of the statement around a term, and their indent."""
    statement = term.point.statement
    if statement is None:
        return None
    text = term.run.module.syntax.text
    start, end = span(term, statement)
    line_start = text.rfind("\n", 0, start) + 1
    line_end = text.find("\n", end - 1)
    indent = text[line_start:start]
    return None if indent.strip() else (line_start, line_end + 1 or len(text), indent)


def _indented(lines: str, indent: str) -> str:
    unit = "\t" if "\t" in indent else "    "
    return "".join(f"{indent}{line}\n".replace("\0", unit) for line in lines.split("\n"))


def insert_before(term: Term, lines: str) -> Edit | None:
    """Put lines before the statement around a term. In `lines`, NUL stands for one indent."""
    found = statement_lines(term)
    return found and edit(term.run.module, found[0], found[0], _indented(lines, found[2]))


def insert_after(term: Term, lines: str) -> Edit | None:
    """Put lines after the simple statement around a term."""
    found = statement_lines(term)
    if found is None or not is_simple_statement(term):
        return None
    missing = "" if term.run.module.syntax.text[found[1] - 1] == "\n" else "\n"
    return edit(term.run.module, found[1], found[1], missing + _indented(lines, found[2]))


def put_under(term: Term, test: str) -> Edit | None:
    """Make the one-line statement around a term depend on a test."""
    found = statement_lines(term) if is_simple_statement(term) else None
    if found is None or "\n" in term.run.module.syntax.text[found[0] : found[1] - 1]:
        return None
    start, _, indent = found
    return edit(
        term.run.module,
        start,
        start,
        f"{indent}if {test}:\n" + ("\t" if "\t" in indent else "    "),
    )


def is_simple_statement(term: Term) -> bool:
    """Whether the statement around a term has its lines to itself, and no block."""
    statement: Any = term.point.statement
    if type(statement).__name__ != "SimpleStatementLine" or len(statement.body) != 1:
        return False
    only = statement.body[0]
    return not (type(only).__name__ == "Expr" and type(only.value).__name__ == "Tuple")


def is_plain_assignment(store: Store) -> bool:
    """Whether a store is a whole statement of the form `target = value`."""
    node: Any = store.node
    if type(node).__name__ != "Assign" or len(node.targets) != 1:
        return False
    return node.targets[0].target is store.target.node and is_simple_statement(store)


def free_name(module: Module, *wanted: str) -> str:
    """The first of the names that no code in the file uses as a variable."""
    used = {
        term.id
        for run in module.runs(r"\b(" + "|".join(wanted) + ")")
        for term in run.terms
        if isinstance(term, Name)
    }
    used |= {name for run in module.runs("|".join(wanted)) for name in (*run.final, *run.params)}
    numbered = (f"{wanted[0]}_{number}" for number in range(2, len(used) + 3))
    return next(name for name in (*wanted, *numbered) if name not in used)


def visible_value(at: Term, name: str) -> Term | None:
    """What a variable would hold if it were read beside `at`."""
    if (local := at.point.lookup(name)) is not None:
        return local
    if name in at.run.final and at.run.function and name not in at.run.globals:
        return None  # It is a local that is bound only later.
    probe = Name(at.node, at.point, name, None)
    at.run.terms.pop()
    return outer_value(probe)


def spell(at: Term, dotted: str) -> tuple[str, tuple[Edit, ...]] | None:
    """How to write an outside name beside `at`, with the import that this needs."""
    module = at.run.module
    visible = [name for name, _ in at.point.variables()] + list(module.run.final) * bool(
        at.run.function
    )
    best: str | None = None
    for name in visible:
        value = visible_value(at, name) if "." not in name else None
        known = qualified(value) if isinstance(value, Imported) else ""
        if known and f"{dotted}.".startswith(f"{known}."):
            spelled = name + dotted[len(known) :]
            best = min(best or spelled, spelled, key=len)
    if best:
        return best, ()
    top = dotted.partition(".")[0]
    if (bound := visible_value(at, top)) is not None:
        return (dotted, ()) if qualified(bound) == top else None
    if top in at.run.final and at.run.function:
        return None
    return dotted, (add_import(module, f"import {top}"),)


def add_import(module: Module, statement: str) -> Edit:
    """A standard module goes before the first import, any other after the leading ones."""
    first, last = import_block(module)
    is_standard = statement.split()[1] in sys.stdlib_module_names
    offset = first if is_standard else last
    leading = re.match(r"(?:import|from) +(\w*)", module.syntax.text[first:last])
    opens_a_group = is_standard and leading and leading[1] not in sys.stdlib_module_names
    gap = "\n" if first == last or opens_a_group else ""
    return edit(module, offset, offset, f"{statement}\n{gap}")


def import_block(module: Module) -> tuple[int, int]:
    """The offsets around the imports at the top, below any docstring and `__future__` lines."""
    fragment, text = module.syntax.skeleton, module.syntax.text
    header = re.match(r"(?:[ \t]*(?:#.*)?\n)*", text)
    first = last = header.end() if header else 0
    for position, line in enumerate(fragment.tree.body):
        body: Any = line.body if type(line).__name__ == "SimpleStatementLine" else ()
        kinds = {type(small).__name__ for small in body}
        is_docstring = (
            position == 0 and kinds == {"Expr"} and "String" in type(body[0].value).__name__
        )
        if not is_docstring and not (kinds and kinds <= {"Import", "ImportFrom"}):
            break
        start, end = fragment.span(line)
        at_top = first == last
        last = text.find("\n", end) + 1 or len(text)
        if is_docstring or text.startswith("from __future__", start):
            first = last
        elif at_top:
            first = start
    return first, last
