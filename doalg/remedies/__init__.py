"""What to do when a query is not identifiable: measure, randomise, assume, use an instrument, or bound it.

catalogue, class_remedies   what users get, for one graph and for a class; `advice` has the sentences
options                     the searches for what to measure, randomise or assume away. Each result is one of
                            `changes`, found by `cheapest`. For plain effects, `effects` is the fast test and
                            `experiments` the exact search
proposals                   assumptions that would give a formula; `proxy_pairs` finds candidate proxies
wald                        instruments
reliance, added_edges       the converse: the absent edges that an identified answer leans on
"""
