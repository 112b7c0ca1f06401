"""Generated Python and shell: check the tree, then run it isolated. It needs no database."""
