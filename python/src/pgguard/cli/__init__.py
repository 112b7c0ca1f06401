"""The pgguard command: one module for each subcommand."""
