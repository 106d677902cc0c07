"""The kinds of NumPy array that the packages hand to one another."""

import numpy as np
from numpy.typing import NDArray

Numbers = NDArray[np.float64]
# Labels or categories, as places in a list of them.
Codes = NDArray[np.int32]
# Rows, by their places in a table.
Positions = NDArray[np.intp]
Mask = NDArray[np.bool_]
