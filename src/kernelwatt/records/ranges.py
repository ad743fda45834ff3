"""Number types with a range, which is checked when a record is read."""

from typing import Annotated

from annotated_types import Interval

Amount = Annotated[float, Interval(ge=0, le=1e30)]
Positive = Annotated[float, Interval(ge=1e-30, le=1e30)]
Fraction = Annotated[float, Interval(ge=0, le=1)]
