"""Text in: the parsers of the languages in grammar/.

`parser` is what they share. `queries`, `hypothesis_text` and `models` each read one language, and `graphs` scans
everyday graph text.

A draft is mathematics as a paper has it, in LaTeX or in doalg's display. It becomes query text in steps, and a
`traced.Traced` keeps each character's place for errors:

    preamble, abbreviations    the legend: Let A be "Statin initiation"
    timed_names                periods, as in X[t-1]
    tex                        LaTeX as plain signs, with `repeats` for product signs and `integrals`
    drafts                     the formula, by `draft_checks`, `draft_terms`, `iterated_means` and `draft_events`
    symbols                    which node each word is a value of
"""
