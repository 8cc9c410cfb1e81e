"""From scores to alarms and events."""
