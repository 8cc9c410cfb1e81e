"""What each column of a Table is for."""
