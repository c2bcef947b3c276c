"""Testing a formula that someone else wrote: by a proof, or in random exact models.

verify                  the public function, which takes the steps below in turn
claim_posing            reads the two sides
claims                  looks for a proof that they are equal
trials                  compares them in random models: of `submodels` if the graph is large, and of
                        `tried_members` if it is a class
normal_models           refutes a claim about means under linearity
adjusting               says why a refuted adjustment is wrong
verdict, doubts         the result, and why it may be undecided
"""
