"""Options, wiring, the plain prompt and exit codes."""
