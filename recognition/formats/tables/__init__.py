"""Rows and columns, as text or Parquet: which column is which, and what its cells mean."""
