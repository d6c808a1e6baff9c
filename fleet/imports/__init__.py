"""Workers, watches, assignments and rosters from a spreadsheet: read a `table`, plan its `changes`, apply them."""
