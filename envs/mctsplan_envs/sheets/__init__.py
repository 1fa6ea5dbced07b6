"""Shops, stops and distance matrices from CSV files and workbooks, as people save them.

`reading` takes a file through four stages:

1. `delimited` or `workbook` splits it into a `Grid` of cells.
2. `columns` and `rows` find a `Table` in that, or `layout` and `matrix` find distances with a `Table` beside.
3. `shops` makes a job shop of the table, or `routes` a tour or a routing problem.
4. `accounting` judges the columns and sheets that were not read, by their `content`.
"""
