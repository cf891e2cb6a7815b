"""The checks of tools/lint that no packaged linter makes."""
