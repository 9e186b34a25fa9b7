"""Names for the arrays that learners pass around."""

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Indices = NDArray[np.int64]
# Classes or groups, numbered from 0.
Codes = NDArray[np.int64]
