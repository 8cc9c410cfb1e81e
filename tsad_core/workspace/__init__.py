"""What the dashboard keeps on disk, and its background jobs."""
