"""What every statistical module speaks of."""

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Flags = NDArray[np.bool_]

# A 95% interval reaches this many standard errors each way.
Z = 1.959963984540054
