"""Names for arrays in annotations. Docstrings give the sizes."""

from typing import Any, TypeAlias

from numpy.typing import NDArray

Array: TypeAlias = NDArray[Any]
Points: TypeAlias = NDArray[Any]
"""(..., N, 2) floats: x and y."""
ComplexShape: TypeAlias = NDArray[Any]
"""(..., N) complex: x + iy, on which a similarity transform is a product and a sum."""
