"""Algebra on formulas: arithmetic on terms, and the laws that shorten a line.

arithmetic      solves a contrast or a ratio, with one lemma for each of its `patterns`
collapsing      recognises a sum or a quotient that is one term
ratios          cancels what the data lack, by Bayes' rule; `powers` writes a line as one fraction
tidying         shortens the last line of every proof; `sharing` writes common sums once
"""
