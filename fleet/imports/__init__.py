"""The fleet from a spreadsheet: `table.read_table` finds the rows, and `planning.plan_import` makes them a change."""
