"""Text out: expressions and proofs for people, for LaTeX, for the parser and for sympy.

Printers are classes, each adding to the one above it:

    printer                    the order of an expression's parts, and its brackets
      text                     query text, which parses back
      lettering                names and values, as rows of measured pieces that break into `lines`
        layout                 terms, sums and equations, in a `notation`
          indexing             periods, as indices, bars and product signs (`series`, `periods`)
            display            plain text
            typeset            subscripts and fractions that fit the width, in `latex` or `mathml`

`legend`, `alphabet` and `sets` choose short symbols. `derivations` and `justifications` print proofs, and `statements`
assumptions. `symbolic` makes sympy expressions, of the classes in `sympy_terms` and `sympy_sums`.
"""
