"""From a Table to a Dataset: which rows count, and where each goes."""
