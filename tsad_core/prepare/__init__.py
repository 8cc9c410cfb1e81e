"""From a Dataset to the scaled, unbroken rows that a detector sees."""
