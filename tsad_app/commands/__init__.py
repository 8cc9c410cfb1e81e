"""One module a subcommand. Each has `add_arguments(parser)` and `run(arguments)`, and its docstring is its help."""
