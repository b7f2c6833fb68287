"""The append-only log, and everything derived from it."""
