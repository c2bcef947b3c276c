"""Identification from data with missing values.

missing_data    plans a term as if nothing were missing, and then recovers each term of that plan
incomplete      the law that there would be without gaps, and which indicators show each variable
recovery        recovers one conditional, with the tests in `conditionals`, and `odds_ratios` as a last resort
drop_out        the fewer patterns that monotone drop-out leaves
censoring       finds the structures that rule recovery out
"""
