"""Do-calculus: proofs, the rules that they use, and the kernel that checks them.

It imports nothing that finds a formula, and so trusts none of that.

    proof                   steps and chains, as plain data
    kernel                  replays a proof, by the rules and laws below
    three_rules             rules 1 to 3; `every_member` tests them in a class of graphs
    laws                    the laws of probability; `linearity` and `bayes` compare two lines by a normal form
    worlds                  parallel worlds, in which `world_laws` and `policy_laws` are checked
    assumed                 the laws that need an assumption, with `monotonicity` and `bridges`
    availability            whether the data give a term
    derivation, moves       writing a proof: for the identifier, and by hand. The kernel uses neither
"""
