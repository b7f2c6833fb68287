"""The loop, and what surrounds it: the queue, commands, approvals and instructions."""
