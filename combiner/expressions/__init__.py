"""Theory: from the text of an expression to sympy, and from there to a graph of elementary operations."""
