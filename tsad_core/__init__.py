"""Find and explain anomalies in multivariate sensor data."""
