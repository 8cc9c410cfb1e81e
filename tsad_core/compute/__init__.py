"""Array work that knows nothing of sensors: streaks of flags, threads and compiled kernels."""
