"""Tables: from files and frames to columns and counts.

A `tables.Table` is one view of every source. It opens `files` (CSV in `delimited`; Excel, Stata, SPSS and R in `saved`)
and `dataframes`, and each of those gives `columns`. Cells of text become numbers or categories in `texts`, and
`column_checks` tells the continuous ones. `counts` groups the rows, and `period_rows` orders them in time. `names`
matches variables to columns, and `spellings` a query's values to levels.
"""
