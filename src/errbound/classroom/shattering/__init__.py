"""How rich is a class? `capacity` answers for a named class, for given points, and for any matrix or graph."""
