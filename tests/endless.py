"""A request that no speed-up will answer soon: it lists ten million paths."""

ENDLESS = {
    "graph": "; ".join(f"A{i} -> A{j}" for j in range(40) for i in range(j)),
    "first": "A0",
    "second": "A39",
    "limit": 10**7,
}
