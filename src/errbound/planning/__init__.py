"""How wrong can a model be, and how many rows does it take? Light enough to start at once: no NumPy, no Numba."""
