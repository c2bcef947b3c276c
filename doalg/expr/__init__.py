"""Expression trees for queries and formulas. This package knows nothing of graphs or notation.

tree                    the nodes: terms such as P(y | do(x)), and sums, products and ratios of them
walk                    places, free symbols, substitution, size, and equality up to order
fold                    the walk that gives a formula a value, which every evaluator subclasses
thresholds              P(Y ≤ y), which a tree holds as a sum
products, influence     a formula as a sum of products, and its influence function
wire, linear_wire       JSON
"""
