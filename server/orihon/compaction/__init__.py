"""Keeping the context within its budget. A trigger is a value, the planner is pure, one runner serves all."""
