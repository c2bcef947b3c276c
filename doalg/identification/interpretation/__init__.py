"""What an answer assumes, and its proof in the words of the papers.

potential       retells a proof in potential outcomes; `populations` conditions on a population that it would set
premises        reads off that retelling the `independences` and the `exclusions` that it uses
assumptions     lists those for the user, with `positivity` and consistency
indicators      tells the nodes of transport, selection and missingness from the rest
saturation      whether the influence function is the efficient one
"""
