"""One visual style, and functions that return figures."""
