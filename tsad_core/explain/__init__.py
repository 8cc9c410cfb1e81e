"""From events to explanations."""
