"""LaTeX mathematics as plain signs. Spacing, sizes, fonts and layout go; all else is respelled or refused."""

import re
from collections.abc import Callable, Mapping, Sequence

from doalg.syntax.integrals import as_sums
from doalg.syntax.parser import QUOTED
from doalg.syntax.queries import RANGES
from doalg.syntax.repeats import Repeats
from doalg.syntax.traced import Replacement, Traced

_STYLE = r"(?:math|text)(?:rm|it|bf|sf|tt|sc|bbm|bb|ds|cal|scr|op|normal)"
_FONT = rf"\\(?:{_STYLE}|text|operatorname\*?|mbox|bm|boldsymbol)"
_NAME = r"[^\W_](?:_\{\w+\}|[\w']|\.(?=\w))*+"
_ENVIRONMENT = r"(?:equation|align|aligned|flalign|gather|gathered|split|multline|eqnarray|displaymath|math)\*?"
# A space, or the line break that stands for it in a long name.
_GAP = r"(?:\\;|\s*\\\\\*?\s*&?(?:\\q?quad\s*)*(?:\{\})?)"
_COMMANDS = {
    **dict.fromkeys(["mid", "vert", "given", "lvert", "rvert"], "|"),
    **dict.fromkeys(["frac", "dfrac", "tfrac", "cfrac"], "⁄"),
    **dict.fromkeys(["cdot", "times", "ast"], " * "),
    **dict.fromkeys(["Pr", "P", "Prob", "prob", "pr", "PP"], " P"),
    **dict.fromkeys(["E", "EE"], " E"),
    **dict.fromkeys(["do", "Do", "doop", "doo"], " do"),
    **dict.fromkeys([*",;:! \\\n\t[]()", "quad", "qquad", "nonumber", "notag", "displaystyle", "textstyle"], " "),
    **dict.fromkeys(["limits", "nolimits", "substack", "rm", "it", "bf"], ""),
    **dict.fromkeys(["cdots", "dots", "ldots", "dotsi"], "⋯"),
    **dict.fromkeys(["perp", "bot", "indep", "independent", "ci", "Perp", "amalg", "coprod"], "⊥"),
    **{"sum": " Σ", "prod": " ∏", "int": "∫", "iint": "∫∫", "iiint": "∫∫∫", "sim": "~", "{": "(", "}": ")", "_": "_"},
    **dict.fromkeys(["le", "leq", "leqslant"], "≤"),
    **dict.fromkeys(["ge", "geq", "geqslant"], "≥"),
    **{"lt": "<", "gt": ">"},
    **{"in": "∈", "forall": " for all ", "emptyset": "∅", "varnothing": "∅"},
}
_ADVICE = {
    **dict.fromkeys(["ne", "neq", "notin"], RANGES),
    **dict.fromkeys(["approx", "propto", "simeq"], "Only exact equations are read."),
    **dict.fromkeys(["begin", "end"], "Of environments, it reads those that only lay out an equation."),
    **dict.fromkeys(["|", "Vert", "parallel"], r"Write \mid for a condition, and do(x) for an action."),
    "infty": "Sums and integrals run over all of a variable's values. Leave the range out.",
}
# Each is applied once, in this order, to the text between quoted names.
_LAYOUT: list[tuple[str, Replacement]] = [
    (r"\\begin\{subarray\}\{[lc]\}|\\end\{subarray\}", ""),
    (rf"\\(?:begin|end)\{{{_ENVIRONMENT}\}}|\\(?:label|tag\*?|hspace\*?)\{{[^{{}}]*\}}", " "),
    (r"\\\\\*?(?:\[[-0-9.]+[a-z]{2}\])?|(?<!\\)[$&]", " "),
    (r"\\(?:left|right|middle|[bB]igg?[lrm]?)(?![a-zA-Z])\.?", ""),
    (r"\^\s*\{\s*((?:\\prime\s*)+)\}|\^\s*(\\prime)", lambda found: "'" * found[0].count("prime")),
    (r"\^\s*(?:\{\s*(?:\*|\\ast|\\star)\s*\}|\*|\\ast\b|\\star\b)", "⋆"),
    (r"(?<=[^\W\d])[*∗](?=\s*(?:[,|)\]}]|\\mid|\\right|\Z))", "⋆"),
    (r"_\|\|_|⫫", "⊥"),
    (r"\\[dt]?frac\s*([0-9])\s*([0-9])", r"\\frac{\1}{\2}"),
    (r"(?<=\\int)(?:\\limits)?_\{-\\infty\}\^(?:\{\+?\\infty\}|\\infty)", " "),
    (r"\\mathbb\s*(?:\{R\}|R\b)", "ℝ"),
    (r"\\in(?![a-zA-Z])\s*", "∈"),
    (rf"{_FONT}\s*\{{([^{{}}]*)\}}", r"\1"),
    (rf"{_FONT}(?:\s*\{{((?:[^{{}}]|\{{[^{{}}]*+\}})*+)\}}|\s+)", r"\1"),
    (r"\{\\(?:rm|it|bf)\s+([^{}]*)\}", r"\1"),
    (rf"\\(?:wide)?hat\s*(?:\{{({_NAME})\}}|(\w))((?:_\w|_\{{\w+\}}|')*)", r"do(\1\2\3)"),
    (r"\\overline(?![a-zA-Z])", r"\\bar"),
    (r"\\(?:wide)?(tilde|bar)\s*(?:\{(\w+)\}|(\w))", r"\2\3_\1"),
    (r"\\(sum|int)_([a-z])(?=[PpEf][(\[])", r"\\\1_\2 "),
]
_SIGNS = dict(zip("′’−–·×⋅∣∑∼𝔼ℙ𝟙÷…", "''--***|Σ~EP1/⋯", strict=True)) | {"″": "''", "∬": "∫∫", "∭": "∫∫∫"}
_TIDYING: list[tuple[str, Replacement]] = [
    # The subscript of an indexed name is typeset in square brackets. Each round frees one level of nesting.
    *[(r"\{\}_\{\[([^\[\]]{0,2000})\]\}", r"_{\1}")] * 3,
    (r"_(?:\{\s*∅?\s*\}|∅)", "_{∅}"),
    (r"\{\}", ""),
    (r"(?<=\w)_\{([0-9]+)\}", r"_\1"),
    (r"\{\{([^{}]*)\}\}", r"{\1}"),
    (r"\b([PpE])⋆", r"\1*"),
    (r"⋆", "_star"),
    (r"\^(\w)", r"^{\1}"),
    (r"\s{2,}|[^\S ]", " "),
    # A bridge is known by its equation, and its matrix form says the same again.
    (r"\b(where|and) \w+ solves\b", r"\1"),
    (r"For discrete proxies.*", ""),
    # An action has no value, so this is the potential outcome of a node named do.
    (r"\bdo(\([^()]{0,2000}\)) ?=", r'"do"\1='),
    # A list that is too wide to stand under its sign is typeset beside it.
    (r'Σ ?\((?=[^()]{10}|[^()]*[,"])([^()]*)\)', r"Σ_{\1}"),
    (r"\bE ?\(([^()~]*~ ?[Pp]\*? ?\([^()]*\) ?)\)", r"E_{\1}"),
    (r" ?(?<![.,;])[.,;]? ?$", ""),
]
# Upright words, as a category is typeset. Letters that touch the run would make it part of a name.
_UPRIGHT = r"\\(?:mathrm|text|textrm)\{(?:[^{}]|\{[^{}]*\})*+\}"
_WORDS = rf"{_UPRIGHT}(?:{_UPRIGHT}|{_GAP}(?=\\(?:mathrm|text))|\\[_%&#$]|\{{[<>|]\}})*+"
_LITERAL = rf"(?:(?<==)\s*(?:{_GAP}\s*)?|(?<=[^\s(]\()(?!\\text))({_WORDS})(?=\s*(?:[,|)\]}}]|\\mid|\\[,;\\]))"
_SET = r"(?:Ω_?|dom|Dom|Val)?(?:\((?P<inner>[^()]*)\)|\{(?P<braced>[^{}]*)\}|(?P<bare>\"[^\"]*\"|\w*))"
_MEMBER = rf"(?<![\w'\"])(?P<symbol>\"[^\"]*+\"'*|{_NAME}) ?∈ ?{_SET}"
_SUBSCRIPTED = r"\b(?:Pr|P|p)_(?:\{([^{}]{1,2000})\}|([A-Za-z])) ?\(([^()]{1,2000})\)"
_WHOLE = "A sum runs over all of a variable's values. Leave the set out, or write the terms one by one."


def _is_domain(symbol: str, name: str) -> bool:
    """Whether a set is named for the symbol's variable, as Z is for z', and A for age. ℝ is all numbers."""
    stem, called = (re.sub(r"[_{}]", "", word).lower() for word in (re.sub("_(star|tilde|bar)|'", "", symbol), name))
    return called in (stem, stem[0]) or name == "ℝ"


def _without_domains(draft: Traced) -> Traced:
    """Drop the ∈ Z of a sum's z, or of a "for all z". Any other set may be only a part of the values."""
    edits = []
    for scope in re.finditer(r"Σ ?_ ?\{(?:[^{}]|\{[^{}]*+\})*+\}|\bfor (?:any|all|every) .*", draft.text):
        for found in re.compile(_MEMBER).finditer(draft.text, *scope.span()):
            if not _is_domain(found["symbol"], found["inner"] or found["braced"] or found["bare"] or ""):
                raise draft.refusal(found.end("symbol"), _WHOLE)
            edits.append((found.end("symbol"), found.end(), ""))
    draft = draft.edited(edits)
    draft.forbid("∈", RANGES)
    return draft


def _with_do(draft: Traced) -> Traced:
    """Pearl's P_x(y | z) as P(y | do(x), z). In P_Y(y) the subscript only says whose law it is."""

    def action(found: re.Match[str]) -> str:
        actions, (outcomes, _, given) = found[1] or found[2], found[3].partition("|")
        set_here, asked = (
            {event.split("=")[0].strip(" '").lower() for event in part.split(",")} for part in (actions, outcomes)
        )
        if "|" in actions or set_here & asked:
            message = f"A subscript of P is read as an action, which {found[0]} cannot mean. Leave it out."
            raise draft.refusal(found.start(), message)
        return f"P({outcomes} | do({actions}), {given})" if "|" in found[3] else f"P({outcomes} | do({actions}))"

    return draft.sub(_SUBSCRIPTED, action)


def _commands(draft: Traced) -> Traced:
    def command(found: re.Match[str]) -> str:
        if found[1] not in _COMMANDS:
            advice = _ADVICE.get(found[1], "Write it out.")
            raise draft.refusal(found.start(), f"{found[0]} is not a command that doalg reads here. {advice}")
        return _COMMANDS[found[1]]

    return draft.sub(r"(?s)\\([a-zA-Z]+|.?)", command)


def _subscripted_names(draft: Traced, nodes: Sequence[str], kept: Callable[[str], str]) -> Traced:
    """R_{Y} as the node R_Y, and x_{t - 1} as a value of the node X_{t-1}."""
    known = {node.lower() for node in nodes if node[1:2] == "_"}

    def name(found: re.Match[str]) -> str:
        word, braced = f"{found[1]}_{found[2]}", found[0].replace(" ", "")
        if word.lower() in known and found[2].isalnum():
            return word
        return kept(f'"{braced}"') if braced.lower() in known else found[0]

    return draft.sub(r"(?:\b|(?<=\bd)|(?<=Σ_))(?![PpE])([A-Za-z])_\{([-+\w ]{1,60})\}", name) if known else draft


def plain(draft: Traced, names: Mapping[str, str], is_name: Callable[[str], bool], nodes: Sequence[str] = ()) -> Traced:
    """`names` gives the plain spelling of each piece of LaTeX that stands for a name or a letter.

    With the graph's `nodes`, subscripts that are part of a name are joined to it, and periods are written out.
    """
    quotes: dict[str, int] = {}

    def kept(spelling: str) -> str:
        # A quoted name goes untouched through all that follows, as a number in quotes.
        return f'"{quotes.setdefault(spelling, len(quotes))}\0"' if spelling.startswith('"') else spelling

    def spelling(word: str) -> str:
        return list(quotes)[int(word[1:-2])] if word.endswith('\0"') else word

    def named(found: re.Match[str]) -> str:
        return kept(names.get(found[0]) or names.get(re.sub(_GAP, r"\\;", found[0]), found[0]))

    def literal(found: re.Match[str]) -> str:
        words = re.sub(r"\\(?:mathrm|text|textrm)(?=\{)|\\(?=[_%&#$])|[{}]", "", re.sub(_GAP, " ", found[1]))
        if "\\" in words or '"' in words or not (words[:1].isalpha() or words.startswith(("``", "“"))):
            return found[0]
        return kept('"' + re.sub("^(?:``|“)(.*)(?:''|”)$", r"\1", words) + '"')

    draft.forbid("\0", "This character has no meaning in a formula.")
    present = sorted((latex for latex in names if latex.partition(r"\;")[0] in draft.source), key=len, reverse=True)
    patterns = [_GAP.join(map(re.escape, latex.split(r"\;"))) for latex in present]
    patterns = [pattern + "(?![a-zA-Z])" if pattern[-1].isalpha() else pattern for pattern in patterns]
    remark = "There is no causal path from|The graph has|The formula needs units with|Method:|Assumes:"
    draft = draft.sub(rf"(?:\n(?:{remark}) [^\n]*+)+\s*\Z", "")
    draft = draft.sub("|".join([*patterns, rf"(?<!\\){QUOTED}"]), named)
    draft = draft.sub(f"[{''.join(_SIGNS)}]", lambda found: _SIGNS[found[0]])
    draft.forbid(r"(?<=[0-9])%", "A % starts a comment. Write a percentage as a fraction, or put a space before the %.")
    draft = draft.sub(r"(?<!\\)%.*", "").sub(_LITERAL, literal)
    for pattern, replacement in _LAYOUT:
        draft = draft.sub(pattern, replacement)
    draft = _commands(draft)
    for pattern, replacement in _TIDYING:
        draft = draft.sub(pattern, replacement)
    if nodes:
        draft = _subscripted_names(draft, nodes, kept)
        draft = Repeats(nodes, kept, spelling).written_out(draft)
    draft = _with_do(_without_domains(draft) if "∈" in draft.text else draft)
    draft = as_sums(draft, is_name, _is_domain) if "∫" in draft.text else draft
    spellings = list(quotes)
    return draft.sub(r'"([0-9]+)\0"', lambda found: spellings[int(found[1])])
