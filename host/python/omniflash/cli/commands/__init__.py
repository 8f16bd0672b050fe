"""The subcommands. Each module here has a `register(subparsers)`."""
