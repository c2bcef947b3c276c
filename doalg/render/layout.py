"""Terms, sums and whole equations for people, in a chosen notation. `lettering` writes the variables in them."""

from collections.abc import Container, Iterable, Mapping, Sequence
from functools import cached_property

from doalg.calculus.proof import SideCondition
from doalg.expr.thresholds import PRINTED, Cumulative
from doalg.expr.tree import Add, Bridge, Event, Events, Expr, Formula, Policy, Term, Threshold, product
from doalg.expr.walk import bodies
from doalg.graph.diagram import natural
from doalg.graph.period_names import timed
from doalg.render.bridge_equations import bridges_in, equation_of, letter_of, matrix_form
from doalg.render.expectations import as_expectations
from doalg.render.lettering import Lettering
from doalg.render.lines import GLUE, Line, PieceRow
from doalg.render.subscripts import as_intervention


class Layout(Lettering):
    """An instance is called on an expression, and is named `show` throughout."""

    def term(self, term: Term) -> PieceRow:
        return self._term(term, {})

    def cumulative(self, cumulative: Cumulative) -> PieceRow:
        return self._term(cumulative.term, {each.of: each for each in cumulative.thresholds.values()})

    def threshold(self, threshold: Threshold) -> PieceRow:
        return self.row("1", "[", self.value(threshold.of), self._limit(threshold), "]")

    def _limit(self, threshold: Threshold) -> PieceRow:
        return self.row(f" {PRINTED[threshold.relation]} ", self.value(threshold.bound))

    def _term(self, term: Term, thresholds: Mapping[Event, Threshold]) -> PieceRow:
        notation = self.notation
        if notation.style == "do":
            term = as_intervention(term)
        elif notation.style and self._subscripts:
            term = self._subscripts.as_asked(term)
        if notation.populations:
            term = _starred(term, notation.populations)
        if self._sets.members or notation.periods:
            outcomes = term.of if thresholds else self._sets.collapsed(term.of)
            term = term._replace(of=outcomes, given=self._sets.collapsed(term.given))
        world: PieceRow = []
        if notation.style in ("subscript", "potential") and (term.do or term.policies) and not term.counterfactual:
            world = self.settings(term) if term.policies else self._world(term.do)
        if world:
            # In P(y | do(x), z), z is measured after the action, so it takes the subscript too.
            of = [self._event(event, world) for event in term.of]
            given = [self._event(e, [] if e.var in notation.populations else world) for e in term.given]
            conditions = self.row(" | ", self.joined(", ", given)) if given else []
        else:
            of, conditions = [*map(self.event, term.of)], self.conditions(term)
        if term.mean:
            outcome = self._in_world(self.node(term.of[0].var), world or self._world(term.of[0].world))
            return self.row("E*" if term.star else "E", "[", outcome, conditions, "]")
        for i, event in enumerate(term.of if thresholds else ()):
            if threshold := thresholds.get(event.within(())):
                variable = self._in_world(self.node(event.var), world or self._world(event.world))
                of[i] = self.row(variable, self._limit(threshold))
        exact = (event for event in term.of if event.within(()) not in thresholds)
        density = notation.continuous and any(notation.is_continuous(event.var) for event in exact)
        letter = "p" if density else notation.letter
        return self.row(f"{letter}*" if term.star else letter, "(", self.joined(", ", of), conditions, ")")

    def sum(self, over: Events, body: Expr) -> PieceRow:
        if not self.notation.expectations:
            return self._sum(over, body)
        weights, over, factors = as_expectations(over, body)
        inside = self._sum(over, product(factors)) if over else self(product(factors))
        signs = [self.operator("E", [self.row(self.events(w.of), "∼", self(w))]) for w in weights]
        return self.joined(GLUE, [*signs, self.bracket(inside)]) if signs else inside

    def _sum(self, over: Events, body: Expr) -> PieceRow:
        over = self._sets.collapsed(over)
        summed = [self.value(event) for event in over if not self.notation.is_continuous(event.var)]
        steps = [self.row("d", self.value(event)) for event in over if self.notation.is_continuous(event.var)]
        signs = [self.operator("Σ", summed)] if summed else []
        if steps:
            signs.append(self.row("∫" * len(steps) if len(steps) < 4 else "∫⋯∫"))
        return self.joined(GLUE, [*signs, self.operand(body, Add), *steps])

    def same(self, first: Event, second: Event) -> PieceRow:
        return self._equal(first, self.value(second))

    def _equal(self, event: Event, other: PieceRow) -> PieceRow:
        if self.notation.is_continuous(event.var):
            return self.row("δ", "(", self.value(event), " − ", other, ")")
        return self.row("1", "[", self.value(event), " = ", other, "]")

    def policy(self, policy: Policy) -> PieceRow:
        reads = self.events(policy.reads)
        if policy.random:
            return self.call(policy.name, self.row(self.event(policy.of), self.row(" | ", reads) if reads else []))
        return self._equal(policy.of, self.call(policy.name, reads))

    @cached_property
    def _bridges(self) -> list[Bridge]:
        return bridges_in(b for expr in self._exprs for b in (bodies(expr) if isinstance(expr, Formula) else [expr]))

    def bridge(self, bridge: Bridge) -> PieceRow:
        return self.call(letter_of(bridge, self._bridges, self), self.events(bridge.args))

    def setting(self, policy: Policy) -> PieceRow:
        rule = self.call(policy.name, self.nodes(event.var for event in policy.reads))
        return self.row(self.node(policy.of.var), " ~ " if policy.random else " = ", rule)

    def independence(self, claim: SideCondition) -> PieceRow:
        given = self.row(" | ", self.nodes(claim.given)) if claim.given else []
        separation = self.row(self.nodes(claim.first), " ⊥ ", self.nodes(claim.second), given)
        return self.sentence(separation, "in", self.mutilated(claim.cut_into, claim.cut_out_of))

    def exchangeable(self, groups: Sequence[Events], given: Events) -> PieceRow:
        """An independence of counterfactual variables. The events' own values play no part."""

        def variables(events: Events) -> PieceRow:
            shown = (self._in_world(self.node(e.var), self._world(e.world)) for e in self._sets.collapsed(events))
            return self.joined(", ", shown)

        return self.row(self.joined(" ⊥ ", map(variables, groups)), self.row(" | ", variables(given)) if given else [])

    def mutilated(self, into: Sequence[str], out_of: Sequence[str]) -> PieceRow:
        sides = [self.sentence(side, self.nodes(cut)) for side, cut in (("into", into), ("out of", out_of)) if cut]
        if not sides:
            return self.row("G")
        return self.sentence(self.row("G"), "with the edges", *self.listed(sides), "cut")

    def equation(self, formula: Formula, query: Expr | None) -> list[Line]:
        right, remarks = self(formula.formula), self.remarks(formula)
        for bridge in bridges_in(bodies(formula)):
            remarks += matrix_form(bridge, letter_of(bridge, self._bridges, self), self)
        if query is None:
            return self.indented(right, 0, 1) + remarks
        beside = self.indented(self.row(self(query), " = ", right), 0, 2)
        below = self.indented(self(query), 0, 2) + self.indented(self.row(" = ", right), 1, 2)
        # The formula starts beside its query if that saves a line, and cuts it only between its summands.
        is_tidy = all(line.row[0].sign in (" + ", " − ") for line in beside[1:])
        fits = is_tidy and len(beside) < len(below) and any(piece.sign == " = " for piece in beside[0].row)
        return (beside if fits else below) + remarks

    def explained(self, among: Container[str] | None = None) -> list[tuple[PieceRow, str]]:
        """Each symbol with its name. A variable has one entry for all its periods."""
        entries: dict[str, PieceRow] = {}
        for var, symbol in sorted(dict(self.notation.symbols).items(), key=lambda pair: natural(pair[1])):
            if among is not None and var not in among:
                continue
            own, called = timed(var), timed(symbol)
            if own and called and own.label == called.label:
                entries[own.variable] = self.name(called.variable)
            else:
                entries[var] = self.node(var)
        return [(symbol, name) for name, symbol in entries.items()]

    def legend(self) -> list[Line]:
        """What the symbols and the sets stand for, if the notation asks for that."""
        if not self.notation.abbreviate:
            return []
        entries = [self.sentence(symbol, "be", self.name(name)) for symbol, name in self.explained()]
        for name, members in self._sets.members.items():
            entries.append(self.row(self.node(name), " = ", "(", self.joined(", ", map(self.name, members)), ")"))
        if not entries:
            return []
        return self.indented(self.row(self.sentence("Let", *self.listed(entries)), [self.phrase(".")]), 0, 1)

    def remarks(self, formula: Formula) -> list[Line]:
        """What follows a formula: its named parts and bridges, and the symbols that are arbitrary."""
        rows = [
            self.row(self.call(name, self.events(params)), " = ", self(body)) for name, params, body in formula.where
        ]
        bridges = {each: letter_of(each, self._bridges, self) for each in bridges_in(bodies(formula))}
        rows += [self.sentence(self.name(name), "solves", equation_of(each, self)) for each, name in bridges.items()]
        rows = [self.sentence("and" if i else "where", row) for i, row in enumerate(rows)]
        if formula.any_value:
            values = list(map(self.value, self._sets.collapsed(formula.any_value)))
            rows.append(self.sentence("for any value of", *self.listed(values)))
        return [line for row in rows for line in self.indented(row, 1, 3)]


def _starred(term: Term, populations: Iterable[str]) -> Term:
    home = {Event(name, value=0) for name in populations}
    if not home <= set(term.given):
        return term
    return term._replace(given=tuple([event for event in term.given if event not in home]), star=True)
