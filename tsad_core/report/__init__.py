"""One HTML file for the operators, which opens offline and prints."""
