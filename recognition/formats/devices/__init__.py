"""What is particular to each maker's files. docs/files.md lists them."""
