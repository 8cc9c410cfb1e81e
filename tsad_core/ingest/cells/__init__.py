"""What is written in cells: numbers, states and times."""
