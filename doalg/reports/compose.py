"""The sections of a report, and their wording."""

from collections.abc import Collection, Iterable
from dataclasses import replace
from itertools import groupby
from typing import TYPE_CHECKING

from doalg.api.expressions import Influence
from doalg.draw.highlight import PLAIN, Highlight, edges_of, of_hedge
from doalg.errors import listed
from doalg.expr.tree import Expr, Formula, Ratio, Ref, Sum
from doalg.expr.walk import bodies, places, shape, terms
from doalg.graph.any_member import as_written
from doalg.graph.classes import AnyGraph
from doalg.graph.windows import Window
from doalg.identification.failures import Hedge
from doalg.identification.interpretation.saturation import is_unconstrained
from doalg.problem import Problem
from doalg.render.derivations import contents, derivation, for_proof
from doalg.render.latex import Latex
from doalg.render.legend import abbreviated, roles_in
from doalg.render.lines import PieceRow
from doalg.render.mathml import MathML
from doalg.render.notation import Notation
from doalg.render.sets import lists_in
from doalg.render.subscripts import in_one_world
from doalg.reports import references
from doalg.reports.figure import Figure, figure
from doalg.reports.findings import Derived, Underived
from doalg.reports.html_page import HtmlPage
from doalg.reports.latex_page import LatexPage
from doalg.reports.meanings import meanings
from doalg.reports.page import WIDTH, Page, Text
from doalg.reports.premises_section import write_assumptions
from doalg.reports.prose import in_sentence, typeset
from doalg.reports.sources_in_words import laws_and_gaps, sources_in_words

if TYPE_CHECKING:
    from doalg.estimation.results import Estimated

FORMATS = ("latex", "html", "bibtex")
_PAGES = {"latex": (LatexPage, Latex), "html": (HtmlPage, MathML)}
# Past this, a formula is left out and the report says so. Nobody would read it, and TeX's memory is fixed.
_MOST_REMEDY_LINES = 12
_MOST_ESTIMATES = 40
_MOST_REPEATED_LINES = 60
_ANCESTRAL = "An arrowhead says that its node is no ancestor of the other, and a tail that it is one."
_CAPTIONS = {
    "dag": "The causal graph.",
    "pdag": "The class of graphs, as a partly directed graph. An edge without an arrowhead has an unknown direction.",
    "mag": f"The class of graphs, as a maximal ancestral graph. {_ANCESTRAL}",
    "pag": f"The class of graphs, as a partial ancestral graph. {_ANCESTRAL} A circle leaves that open.",
}


def compose(problem: Problem, result: Derived | Underived, form: str, notation: Notation, title: str | None) -> str:
    graph, query = problem.graph, problem.query
    asked = replace(notation.on(graph), width=WIDTH if notation.width is None else notation.width)
    asked = replace(asked, unicode=True) if form == "html" else asked
    shown = in_one_world(query, graph) if asked.style == "do" else query
    exprs: list[Expr | Formula] = [shown, *laws_and_gaps(problem.sources)[0]]
    if isinstance(result, Derived):
        chains = result.chains if result.is_readable else ()
        own = for_proof(asked, problem, chains, result.formula)
        exprs += [*contents(chains, result.formula)[0], *filter(None, [result.influence])]
    else:
        formulas = [each.formula for each in (*result.possibilities, *result.remedies) if each.formula]
        own = abbreviated(asked, problem, formulas)
        exprs += [*formulas, *(remedy.query for remedy in result.remedies)]
    # The user's symbols and sets serve the figure too, where the formulas do not use them.
    own = replace(own, symbols=dict(asked.symbols) | dict(own.symbols), sets=dict(asked.sets) | dict(own.sets))
    page, medium = _PAGES["latex" if form == "bibtex" else form]
    writer = _Writer(page(medium(own, exprs, graph.nodes)), problem, shown, asked)
    if isinstance(result, Derived):
        writer.derived(result)
    else:
        writer.underived(result)
    return references.document(writer.page, writer.papers, form, title or "Causal identification")


def _of_edge(graph: AnyGraph, a: str, b: str) -> Highlight:
    edges = frozenset(edge for edge in edges_of(graph) if {a, b} == {edge[0], edge[2]})
    return Highlight(frozenset([a, b]), edges=edges)


class _Writer:
    def __init__(self, page: Page, problem: Problem, shown: Expr, asked: Notation) -> None:
        self.page, self.show, self.shown, self.asked = page, page.show, shown, asked
        self.problem, self.graph, self.query = problem, problem.graph, problem.query
        self.papers, self.kind = references.for_problem(problem), as_written(problem.graph).kind

    def prose(self, sentence: str) -> Text:
        return typeset(sentence, self.show, self.show.variables, terms(self.query))

    def names(self, names: Iterable[str]) -> Text:
        return in_sentence(self.show.node_list(self.graph.named(self.graph.numbers(names))))

    def legend(self) -> None:
        show = self.show
        entries: list[Text] = [[symbol, f" be {name}"] for symbol, name in show.explained()]
        for name, members in dict(show.notation.sets).items():
            comma = "; " if any("," in var for var in members) else ", "
            entries.append([show.node(name), f" = ({comma.join(members)})"])
        if entries:
            joints = ["Let ", *[", "] * (len(entries) - 2), ", and " if entries[2:] else " and "]
            self.page.paragraph(
                *(part for joint, entry in zip(joints, entries, strict=False) for part in (joint, *entry)), "."
            )

        if sentences := show.about_periods():
            self.page.paragraph(*(each for parts in sentences for part in parts for each in (part, " ")))

    def derived(self, result: Derived) -> None:
        page, used = self.page, result.used
        self.papers |= {references.DO_CALCULUS, references.FACTORS, references.HEDGES}
        if used and used.kind == "g-formula":
            self.papers.add(references.G_FORMULA)
        self.papers |= references.for_laws(step for chain in result.chains for step in chain.steps)
        page.section("Result")
        self.legend()
        beyond = [each.title[0].lower() + each.title[1:] for each in result.assumptions if each.hypotheses]
        under = f", assuming {listed(beyond)} as stated below" if beyond else ""
        every = ", by one formula that holds in every member of the class" if self.kind != "dag" else ""
        page.paragraph("The query is identifiable from ", *self.sources(), f"{under}{every}:")
        page.display(self.show.equation(result.formula, self.shown))
        for words, paper in meanings(self.query, self.names):
            page.paragraph(*words)
            self.papers.add(paper)
        remarks = self.prose(" ".join(result.notes))
        if used and used.kind != "general":
            nodes = [f" {used.link} ", *self.names(used.nodes)] if used.nodes else []
            page.paragraph(f"Method: {used.kind}", *nodes, ". " if result.notes else ".", *remarks)
        elif result.notes:
            page.paragraph(*remarks)
        mentioned = {event.var for events in lists_in([result.formula]) for event in events}
        mentioned.update(name for each in result.assumptions if each.proximal for name in each.proximal.hidden)
        self.setting(PLAIN, mentioned, self.adjusted(result))
        write_assumptions(page, result.assumptions)
        self.derivation(result)
        if result.influence:
            self.influence(result.influence)
        if result.estimate:
            self.estimate(result.estimate)

    def adjusted(self, result: Derived) -> Collection[str]:
        """The covariates of an adjustment, a g-formula or a mediation formula."""
        kind = result.used.kind if result.used else None
        if result.used and kind in ("adjustment", "difference in differences"):
            return result.used.nodes
        if roles := next((each.proximal for each in result.assumptions if each.proximal), None):
            return roles.covariates
        nodes = [node for body in bodies(result.formula) for _, node in places(body)]
        summed = {event.var for node in nodes if isinstance(node, Sum) for event in node.over}
        summed.difference_update(self.problem.variables)
        affected = set(self.graph.descendants(self.problem.treatments))
        if kind == "Wald ratio":
            return summed - affected
        if kind == "g-formula":
            # What follows a treatment is a mediator, unless a later treatment depends on it.
            return summed - affected.difference(self.graph.ancestors(self.problem.treatments))
        sums = [node for node in nodes if isinstance(node, Sum | Ratio)]
        is_mediation = references.MEDIATION in self.papers and len(sums) == 1
        return summed - affected if is_mediation else ()

    def influence(self, found: Influence) -> None:
        self.page.section("Influence function")
        if is_unconstrained(self.problem):
            self.page.paragraph("The graph leaves the law of the data unconstrained, so this one is efficient:")
        else:
            self.page.paragraph("The formula has this influence function. Another may have less variance.")
        self.page.display(self.show.equation(found, Ref("φ", found.observation)))

    def estimate(self, found: "Estimated") -> None:
        from doalg.estimation.results import number_text

        page = self.page
        page.section("Estimate")
        rows: list[Text] = []
        for at, value, interval in found.rows[:_MOST_ESTIMATES]:
            settings = [f"{name} = {level}" for name, level in zip(found.variables, at, strict=True)]
            words = f"At {', '.join(settings)}, the estimate is " if settings else "The estimate is "
            if found.possibilities:
                place = f", at {', '.join(settings[1:])}" if settings[1:] else ""
                words = f"If {at[0]}{place}, the estimate is "
            numbers: list[str | PieceRow] = [self.show.numerals(number_text(value))]
            if interval:
                lower, upper = (self.show.numerals(number_text(end)) for end in interval)
                numbers += [f" ({100 * found.confidence:g}% interval ", lower, " to ", upper, ")"]
            rows.append([*self.prose(words), *numbers, "."])
        if len(found.rows) > _MOST_ESTIMATES:
            rows.append([f"There are {len(found.rows) - _MOST_ESTIMATES:,} more, which doalg estimate gives."])
        if rows[1:]:
            page.items(rows)
        sentences = [f"Method: {found.method}, on {found.observations:,} observations."]
        sentences += [*(f"Assumes: {words}" for words in found.assumptions), *found.notes]
        page.paragraph(*(() if rows[1:] else (*rows[0], " ")), *self.prose(" ".join(sentences)))

    def underived(self, result: Underived) -> None:
        page = self.page
        page.section("Result")
        self.legend()
        page.paragraph("The query is")
        page.display(self.show.equation(Formula(self.shown), None))
        if result.proven:
            verdict = "Not identifiable.", "It is not determined by the graph and ", "."
        else:
            verdict = "Unknown.", "No formula was found that gives it from ", ", and none is ruled out."
        page.paragraph(verdict[1], *self.sources(), verdict[2], lead=verdict[0])
        if not result.hedge:
            page.paragraph(*self.prose(result.reason))
        highlight = of_hedge(self.graph, result.hedge.inner, result.hedge.outer) if result.hedge else PLAIN
        for a, _, b in result.blamed:
            highlight |= _of_edge(as_written(self.graph), a, b)
        self.setting(highlight, highlight.nodes - self.graph.latent)
        self.papers |= {references.HEDGES if result.hedge else references.DO_CALCULUS}
        if result.hedge:
            self.hedge(result.hedge)
        if result.possibilities:
            self.possibilities(result)
        if result.models:
            self.models(result.models)
        if not isinstance(self.graph, Window):
            self.remedies(result)
        if result.estimate:
            self.estimate(result.estimate)

    def possibilities(self, result: Underived) -> None:
        page = self.page
        self.papers.add(references.POSSIBLE_EFFECTS)
        page.section("Possible values")
        page.paragraph("The directions of some edges decide the query (Guo and Perković 2021).")
        for number, (words, formula, _, _) in enumerate(result.possibilities, 1):
            page.paragraph(*self.prose(words), lead=f"{number}.")
            if formula:
                page.display(self.show.equation(formula, self.shown))
        if result.more:
            page.paragraph("There are more, which doalg identify lists.")

    def sources(self) -> Text:
        return sources_in_words(self.problem.sources, self.show)

    def setting(self, highlight: Highlight, mentioned: Collection[str], adjusted: Collection[str] = ()) -> None:
        """The figure, and what the graph's marks mean."""
        graph, page = self.graph, self.page
        treatments = [name for name, role in roles_in(self.problem).items() if role == "treatment"]
        # What the user's file marks as adjusted is a plan. The figure shows what this answer does.
        marked = graph.marked(exposure=treatments, outcome=self.problem.outcomes, adjusted=adjusted)
        wanted = {*mentioned, *self.problem.variables}.intersection(graph.nodes)
        if drawn := figure(self.problem._replace(graph=marked), self.show.notation, highlight, wanted, self.asked):
            page.figure(drawn.scene, drawn.height, self.caption(drawn, highlight))
        else:
            edges = len(edges_of(as_written(graph)))
            page.paragraph(f"The graph, with {len(graph.nodes):,} nodes and {edges:,} edges, is too large to draw.")
        marks = [
            ("The data do not include ", () if drawn and graph.latent <= set(drawn.graph.nodes) else graph.latent),
            ("A unit is in the sample when it has the value 1 of ", graph.selected),
            ("The target population, whose distribution has a star, has the value 0 of ", graph.population),
        ]
        if sentences := [part for meaning, names in marks if names for part in (meaning, *self.names(names), ". ")]:
            page.paragraph(*sentences)

    def caption(self, drawn: Figure, highlight: Highlight) -> Text:
        graph, known = drawn.graph, dict(self.show.notation.symbols)
        show = type(self.show)(drawn.notation, (), graph.nodes)
        symbols, sets = dict(drawn.notation.symbols), dict(drawn.notation.sets)
        shown = set(graph.nodes).union(*(sets[name] for name in graph.nodes if name in sets))
        text: list[str | PieceRow] = [_CAPTIONS[self.kind]]
        if isinstance(self.graph, Window):
            text = [f"The causal graph in {self.graph.stretch}. Its edges repeat in every period."]
        if left_out := len(set(self.graph.nodes) - shown):
            others = "one other node" if left_out == 1 else f"{left_out:,} other nodes"
            cut = (
                f"paths through {others} are drawn as edges" if self.kind == "dag" else f"it is shown without {others}"
            )
            text += [f" It is too large to draw whole, so {cut}."]
        if any(name in sets for name in graph.nodes):
            text += [" A bold node is a set, and has each edge that any of its members has."]
        if graph.bidirected and self.kind == "dag":
            cause = "common cause that is hidden or not drawn" if left_out else "hidden common cause"
            text += [f" A two-headed edge stands for a {cause}."]
        if highlight != PLAIN:
            text += [" The hedge is highlighted." if self.kind == "dag" else " The edges to blame are highlighted."]
        unexplained = [name for name in graph.nodes if name in symbols and name not in known]
        for name, members in sets.items():
            if all(symbols.get(var) == f"{name}{i}" and var in graph.index for i, var in enumerate(members, 1)):
                text += [
                    " ",
                    show.node(members[0]),
                    " to ",
                    show.node(members[-1]),
                    " are the members of ",
                    show.node(name),
                    ", in order.",
                ]
                unexplained = [var for var in unexplained if var not in members]
        told = {name for _, name in self.show.explained()}
        entries = [(symbol, name) for symbol, name in show.explained(unexplained) if name not in told]
        for number, (symbol, name) in enumerate(entries, 1):
            text += [" ", symbol, f":\u00a0{name}{'.' if number == len(entries) else ';'}"]
        return text

    def derivation(self, result: Derived) -> None:
        page, show = self.page, self.show
        steps = [step for chain in result.chains for step in chain.steps]
        page.section("Derivation")
        passages = derivation(result.chains, result.formula, show) if result.is_readable else []
        # Steps that repeat for each period would fill pages, and say no more than the formula does.
        repeats = show.notation.periods and sum(len(lines) for _, lines in passages) > _MOST_REPEATED_LINES
        if not steps:
            page.paragraph("The data give the query as it stands.")
        elif repeats or not result.is_readable:
            page.paragraph(
                f"The derivation has {len(steps):,} steps, which doalg's kernel has checked. It is too long to print "
                "here; doalg identify gives it with the option --proof."
            )
        else:
            key: list[str | PieceRow] = ["Each step has been checked by doalg's kernel."]
            if any(step.independence for step in steps):
                key += [" The rules are those of the do-calculus (Pearl 1995). A bar above a subscript of "]
                key += [show.row("G"), " cuts the edges into those nodes, and a bar below cuts the edges out of them."]
                key += [" Each independence holds in every member of the class."] if self.kind != "dag" else []
            elif any(step.rule == "counterfactual" for step in steps):
                self.papers.add(references.POTENTIAL_OUTCOMES)
            page.paragraph(*key)
            for title, lines in passages:
                if title:
                    page.paragraph(lead=f"{title}.")
                page.display(lines)

    def hedge(self, hedge: Hedge) -> None:
        self.page.section("The hedge")
        moral = (
            "No observation tells that effect from the confounding: the sets form a hedge (Shpitser and Pearl 2006)."
        )
        self.page.paragraph(*self.prose(f"{hedge.account[0].upper()}{hedge.account[1:]}."), f" {moral}")

    def models(self, counterexample: str) -> None:
        self.page.section("Two models")
        if self.kind != "dag":
            self.page.paragraph("Both are models of one member of the class.")
        if isinstance(self.graph, Window):
            self.page.paragraph(
                f"Both are models of {self.graph.stretch}. Two stationary series follow, if each variable holds an "
                "independent copy of them for every position of these periods."
            )
        for is_code, lines in groupby(counterexample.split("\n"), key=lambda line: line.startswith("  ")):
            if is_code:
                self.page.code(map(str.strip, lines))
            else:
                self.page.paragraph(*self.prose(" ".join(lines)))
        caret = ", and the caret in an equation is exclusive or" if " ^ " in counterexample else ""
        self.page.paragraph(f"All random draws are independent{caret}.")

    def remedies(self, result: Underived) -> None:
        page = self.page
        page.section("Remedies")
        for number, (words, formula, provisos, query) in enumerate(result.remedies, 1):
            if not formula:
                page.paragraph(*self.prose(words), lead=f"{number}.")
                continue
            asked = self.shown if query == self.query else query
            lines = self.show.equation(formula, None if provisos else asked)
            if shape(formula.formula) == shape(self.query):
                words, lines = f"{words} That gives the query directly.", []
            elif len(lines) > _MOST_REMEDY_LINES:
                words, lines = f"{words} The formula then takes {len(lines):,} lines; doalg remedy gives it.", []
            page.paragraph(*self.prose(words), lead=f"{number}.")
            if lines:
                page.display(lines)
            for proviso in provisos:
                page.paragraph(*self.prose(f"With {proviso}."))
            self.papers |= {references.COMPLIERS} if provisos[1:] else set()
        if result.notes:
            page.paragraph(*self.prose(" ".join(result.notes)))
