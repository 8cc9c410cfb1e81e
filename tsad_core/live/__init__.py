"""Score rows as they come, with the results that the whole recording would give."""
