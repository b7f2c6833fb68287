"""A scripted stand-in for the Messages API, and the demo that it plays."""
