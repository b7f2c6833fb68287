"""A coding agent whose long sessions never hit a wall."""
