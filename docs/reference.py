"""The page docs/api.md, from the signatures and docstrings. From the project's root: python -m docs.reference

Whatever a listed class or function offers must be described, or be named in INTERNAL. The rest is printed as gaps.
"""

import re
import sys
from collections.abc import Iterator
from pathlib import Path

import griffe

HERE = Path(__file__).resolve().parent

INTRODUCTION = """# Python reference

A name that starts with `doalg.` can be imported from the package. The other classes are results, which you never build.
Wherever a graph or a query is expected, its text will do, and wherever several nodes are, one name will do.
A `notation` is always a [`Notation`](#doalgnotation). Bad input raises a [`DoalgError`](#doalgdoalgerror).

`python -m docs.reference` writes this page from the code."""

CONTENTS = {
    "Describe a graph": "Graph read_graph gallery Picture Path LaggedEdge",
    "Ask about a graph": """Separators Adjustment Optimal FrontDoor Instruments Instrument PathReport Independence
        VermaConstraint Verdict independent""",
    "Identify a query": """identify quantity Posed Answer Identified NotIdentifiable Unknown Possibility Method
        Assumption Independent Exclusion Hypothesis Proximal Witness Hedge Stretch""",
    "Work with formulas": "Estimand Formula Definition Alternative Influence parse Node Term Event Policy Notation",
    "Check the evidence": """Proof Chain Step SideCondition Use Counterexample load check rewrite moves Move Forbidden
        verify Verification""",
    "Go on without an estimand": """Remedies Remedy RemedyNote ClassRemedies ClassRemedy Reliance Edge bounds
        Bounds SymbolicBound Row""",
    "Estimate from data": """estimate Estimate EstimateRow Diagnostics Coding Weighting Balance Sensitivity
        InstrumentChecks Overidentification falsify Falsification Check""",
    "Simulate": "SCM",
    "Analyse a linear model": """linear LinearModel PathCoefficient ParameterValues Vanishing PathEstimates
        PathEstimate ConstraintTest""",
    "Publish and embed": "report ask",
    "Handle errors": "DoalgError OtherReading",
}

# The pages that show each section in use.
GUIDES = {
    "Describe a graph": "graphs pictures classes",
    "Ask about a graph": "toolkit",
    "Identify a query": "identification queries answers",
    "Work with formulas": "notation sympy",
    "Check the evidence": "proofs counterexamples verify",
    "Go on without an estimand": "remedies bounds",
    "Estimate from data": "estimation tables diagnostics falsify",
    "Simulate": "models",
    "Analyse a linear model": "linear",
    "Publish and embed": "reports embedding",
    "Handle errors": "json",
}

# What the packages use of one another, by the class that defines it. "*" is any class.
INTERNAL = {
    "*": "problem",
    "Adjustment": "edges",
    "Answer": "by_linearity result verdict",
    "Bounds": "result",
    "ClassRemedies": "result",
    "ClassRemedy": "result",
    "Counterexample": "part result",
    "Criterion": "unlisted whole allowed",
    "Diagnostics": "brief",
    "Estimand": "hypotheses of equation dumped",
    "Estimate": "of summary",
    "Estimated": "thin thinnest workings tabulation conditioned_on showing beside_naive",
    "Event": "within",
    "Falsification": "summary",
    "Identified": "remarks shown_query result",
    "Independent": "of",
    "LinearModel": "wright laid_out results",
    "Method": "link",
    "Notation": "periods graph is_continuous under on",
    "NotIdentifiable": "result",
    "PathCoefficient": "asked lines entry result",
    "PathEstimate": "atom",
    "PathEstimates": "heading",
    "Picture": "highlight symbols sets",
    "Possibility": "as_listed",
    "Proof": "result",
    "Proximal": "independences",
    "Reliance": "result",
    "Remedies": "result",
    "Remedy": "result",
    "Stretch": "earlier covering",
    "SymbolicBound": "result",
    "Vanishing": "formula",
    "Verification": "result",
    "_Unanswered": "result",
}

# These parameters mean the same everywhere, so one docstring describes each.
SHARED = {
    "identify": "graph query data missing assume",
    "estimate": "table weights counts categorical continuous drop_missing cluster strata confidence",
    "Graph": "rows latent coding names pick",
    "Graph.adjustment": "treatment outcome required forbidden",
}

# The names that a user knows these by.
SHOWN_AS = {"Node": "Expr", "Estimated": "Estimate", "Rule": "dict"}
# `SCM` also takes its own compiled form, which users never hold.
PRIVATE_TYPE = "Model"

Member = griffe.Attribute | griffe.Function


def prose(text: str) -> str:
    """A docstring's plain text as Markdown. Only its code spans and lists are markup."""
    parts = re.split(r"(`[^`]*`)", text)
    parts[::2] = [re.sub(r"[\\*<$]|(?<!\w)_|_(?!\w)", r"\\\g<0>", part) for part in parts[::2]]
    return "".join(parts)


def table(heads: list[str], rows: list[list[str]]) -> list[str]:
    lines = [" | ".join(" ".join(cell.split()).replace("|", r"\|") for cell in row) for row in [heads, *rows]]
    lines.insert(1, " | ".join("---" for _ in heads))
    return ["\n".join(f"| {line} |" for line in lines)] if rows else []


def description(thing: griffe.Object) -> str:
    sections = thing.docstring.parsed if thing.docstring else []
    return "\n\n".join(prose(section.value) for section in sections if section.kind == "text")


def entries(thing: griffe.Object, kind: str) -> dict[str, str]:
    """The "parameters" or the "attributes" that a docstring lists."""
    sections = thing.docstring.parsed if thing.docstring else []
    return {
        entry.name.lstrip("*"): prose(entry.description)
        for section in sections
        if section.kind == kind
        for entry in section.value
    }


class Reference:
    def __init__(self) -> None:
        options = {"warnings": False}
        self.package = griffe.load(
            "doalg", search_paths=[HERE.parent], docstring_parser="google", docstring_options=options
        )
        self.gaps: list[str] = []
        self.public = {name: member for name, member in self.package.members.items() if self._is_exported(member)}
        classes = dict(self._classes(self.package))
        self.listed = {
            name: self.public[name].final_target if name in self.public else classes[name]
            for names in CONTENTS.values()
            for name in names.split()
        }
        self.gaps += [f"doalg.{name} is not in CONTENTS" for name in self.public if name not in self.listed]

    @staticmethod
    def _is_exported(member: griffe.Object | griffe.Alias) -> bool:
        return member.is_alias and member.target_path.startswith("doalg.")

    def _classes(self, module: griffe.Module) -> Iterator[tuple[str, griffe.Class]]:
        for member in module.members.values():
            if member.is_alias:
                continue
            if member.is_module:
                yield from self._classes(member)
            elif member.is_class:
                yield member.name, member

    def title(self, name: str) -> str:
        return f"doalg.{name}" if name in self.public else SHOWN_AS.get(name, name)

    def link(self, name: str) -> str:
        return f"[`{name}`](#{self.title(name).replace('.', '').lower()})"

    def spelled(self, expression: griffe.Expr | str | None, owner: str) -> str:
        """A type or a default, with doalg's aliases and constants written out."""
        if not isinstance(expression, griffe.Expr):
            return (expression or "").replace("'", '"')
        parts = [part if isinstance(part, str) else self._name(part, owner) for part in expression.iterate(flat=True)]
        text = "".join(parts).replace("typing.", "").replace("'", '"').removesuffix(f" | {PRIVATE_TYPE}")
        return re.sub(r"^ClassVar\[(.*)\]$", r"\1", text)

    def _name(self, name: griffe.ExprName, owner: str) -> str:
        if name.name == "Self":
            return owner
        if not name.canonical_path.startswith("doalg.") or name.name == "Expr":
            return name.name
        target = self.package[name.canonical_path.removeprefix("doalg.")]
        if target.is_attribute:
            return self.spelled(target.value, owner)
        if name.name not in (*self.listed, *SHOWN_AS, PRIVATE_TYPE):
            self.gaps.append(f"{owner} mentions {name.name}, which is not in CONTENTS")
        return SHOWN_AS.get(name.name, name.name)

    def links_in(self, type_text: str) -> list[str]:
        words = dict.fromkeys(re.findall(r"\b[A-Z]\w+", type_text))
        return [self.link(word) for word in words if word in self.listed or word == "Expr"]

    def linked(self, type_text: str) -> str:
        """In code type, as a link if it names one of the listed classes."""
        links = self.links_in(type_text)
        return f"[`{type_text}`]{links[0].partition(']')[2]}" if links else f"`{type_text}`"

    def signature(self, called: str, parameters: list[griffe.Parameter], returns: str, owner: str) -> str:
        parts = []
        for parameter in parameters:
            kind = parameter.kind
            if kind == griffe.ParameterKind.keyword_only and "*" not in parts:
                parts.append("*")
            part = f"**{parameter.name}" if kind == griffe.ParameterKind.var_keyword else parameter.name
            part += f": {self.spelled(parameter.annotation, owner)}"
            if parameter.default is not None and kind != griffe.ParameterKind.var_keyword:
                part += f" = {self.spelled(parameter.default, owner)}"
            parts += [part, "/"] if kind == griffe.ParameterKind.positional_only else [part]
        ending = f" -> {returns}" if returns else ""
        line = f"{called}({', '.join(parts)}){ending}"
        if len(line) > 100:
            line = "\n".join([f"{called}(", *(f"    {part}," for part in parts), f"){ending}"])
        return f"```python\n{line}\n```"

    def call(self, called: str, function: griffe.Function, documented: griffe.Object, owner: str) -> list[str]:
        """A function, a method or a constructor. A constructor is `documented` by its class."""
        parameters = [
            p for p in function.parameters if p.name not in ("self", "cls") and not is_internal(owner, p.name)
        ]
        returns = self.spelled(function.returns, owner) if documented is function else ""
        text, own = description(documented), entries(documented, "parameters")
        parts = [self.signature(called, parameters, returns, owner), text]
        parts += table(["Parameter", "Meaning"], [[f"`{name}`", meaning] for name, meaning in own.items()])
        others = [p.name for p in parameters if p.name not in (*own, "notation") and f"`{p.name}`" not in text]
        notes = []
        for home, names in SHARED.items():
            if shared := [name for name in others if name in names.split() and home != owner]:
                notes.append(f"For {', '.join(f'`{name}`' for name in shared)}, see {self.link(home)}.")
                others = [name for name in others if name not in shared]
        if links := [link for link in self.links_in(returns) if link != self.link(owner)]:
            notes.append(f"For the result, see {', '.join(links)}.")
        self.gaps += [f"{called} does not describe `{name}`" for name in others]
        self.gaps += [f"{called} has no `{name}`" for name in own if name not in function.parameters]
        if not text:
            self.gaps.append(f"{called} has no docstring")
        return [*parts, " ".join(notes)]

    def members(self, kind: griffe.Class) -> tuple[list[griffe.Class], dict[str, Member]]:
        """The classes that it gets members from, and those members, but not what a listed base already has."""
        base = self.listed_base(kind)
        lineage = [each for each in [kind, *kind.mro()] if not base or each not in [base, *base.mro()]]
        found = {
            name: member
            for each in reversed(lineage)
            for name, member in each.members.items()
            if not (name.startswith("_") or member.is_alias or is_internal(each.name, name))
        }
        return lineage, found

    def listed_base(self, kind: griffe.Class) -> griffe.Class | None:
        return next((base for base in kind.mro() if base.name in self.listed), None)

    def of_class(self, kind: griffe.Class) -> list[str]:
        name, base = kind.name, self.listed_base(kind)
        if entries(kind, "parameters"):
            parts = self.call(self.title(name), kind["__init__"], kind, name)
        else:
            parts = [description(kind)]
        if not description(kind):
            self.gaps.append(f"{name} has no docstring")
        if base:
            parts.append(f"It also has the attributes and methods of {self.link(SHOWN_AS.get(base.name, base.name))}.")
        lineage, members = self.members(kind)
        meanings = {field: meaning for each in lineage for field, meaning in entries(each, "attributes").items()}
        fields, rows, methods = [], [], []
        for field, member in members.items():
            called = f"{SHOWN_AS.get(name, name)}.{field}"
            if base and field in base.all_members and not member.docstring and field not in meanings:
                continue
            if member.is_function:
                methods += [f"#### `{called}`", *self.call(called, member, member, name)]
            elif meaning := description(member) or meanings.get(field):
                shown = self.spelled(member.annotation, name)
                rows.append([f"`{field}`", self.linked(shown) if shown else "", meaning])
            elif f"`{field}`" in description(kind):
                fields.append(f"`{field}`: {self.linked(self.spelled(member.annotation, name))}")
            elif field not in entries(kind, "parameters"):
                self.gaps.append(f"{called} is not described")
        self.gaps += [f"{name} has no `{field}`" for field in meanings if field not in members]
        parts.append("\n".join(f"- {field}" for field in fields))
        return [*parts, *table(["Attribute", "Type", "Meaning"], rows), *methods]

    def errors(self) -> list[str]:
        kinds = [kind for kind in self.package["errors"].classes.values() if not kind.is_alias and kind.mro()]
        rows = [[f"`{kind.name}`", f"`{self.spelled(kind['code'].value, '')}`", description(kind)] for kind in kinds]
        return ["### Kinds of error", "Each is in `doalg.errors`.", *table(["Class", "`code`", "Cause"], rows)]

    def symbolic(self) -> list[str]:
        module = self.package["symbolic"]
        rows = [[f"`{name}`", description(module[name])] for name in module.exports]
        self.gaps += [f"doalg.symbolic has no docstring for {name}" for name, meaning in rows if not meaning]
        return ["## doalg.symbolic", description(module), *table(["Name", "Meaning"], rows)]

    def page(self) -> str:
        index = [
            [f"[{heading}](#{heading.lower().replace(' ', '-')})", ", ".join(map(self.link, public))]
            for heading, names in CONTENTS.items()
            if (public := [name for name in names.split() if name in self.public])
        ]
        parts = [INTRODUCTION, *table(["To", "Start from"], index)]
        for heading, names in CONTENTS.items():
            parts += [f"## {heading}", f"See also: {', '.join(map(page_link, GUIDES[heading].split()))}."]
            for name in names.split():
                thing, title = self.listed[name], self.title(name)
                parts.append(f"### `{title}`")
                parts += self.of_class(thing) if thing.is_class else self.call(title, thing, thing, name)
        return "\n\n".join(filter(None, [*parts, *self.errors(), *self.symbolic()])) + "\n"


def page_link(page: str) -> str:
    title = (HERE / f"{page}.md").read_text("utf-8").partition("\n")[0]
    return f"[{title.removeprefix('# ')}]({page}.md)"


def is_internal(owner: str, name: str) -> bool:
    return name in f"{INTERNAL['*']} {INTERNAL.get(owner, '')}".split()


if __name__ == "__main__":
    reference = Reference()
    (HERE / "api.md").write_text(reference.page(), "utf-8")
    sys.exit("\n".join(dict.fromkeys(reference.gaps)) or None)
