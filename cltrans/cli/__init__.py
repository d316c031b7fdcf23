"""The command line: one module a command, with parsing and display only."""
