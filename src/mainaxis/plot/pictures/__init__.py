"""The pictures, each a function from a result to matplotlib axes."""
