"""The values that every feature takes and gives: the graph, the estimand, the proof, and a problem as users pose it."""
