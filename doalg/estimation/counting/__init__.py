"""The plug-in estimate for discrete variables: the formula, evaluated at the data's frequencies.

`plugin` leads, on the tables as `counted` has them. `elimination` sums the variables out of sparse tables (`factors`),
and records the arithmetic as a program (`contraction`) that the bootstrap runs again on other counts. `priors` keeps
the interval honest where an outcome is rare.
"""
