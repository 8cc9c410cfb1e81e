"""Metrics, and models side by side."""
