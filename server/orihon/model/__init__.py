"""The Messages API: requests, streams, errors, retries and prices."""
