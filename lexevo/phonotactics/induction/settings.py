"""The settings of induction. `analysis/induction_defaults.py` shows why these are the defaults."""

from pydantic import Field, InstanceOf

from lexevo.phonology.notation import Constraint
from lexevo.validation import Checked


class InductionSettings(Checked):
    """`tiers` has the classes of the tiers to use, or is None for up to `max_tiers` to be found."""

    max_constraints: int = Field(200, ge=1, le=1000)
    min_gain: float = Field(5.0, ge=0)
    sigma: float = Field(10.0, ge=1e-3, le=100)
    exceptionless: bool = False
    max_tiers: int = Field(3, ge=0, le=8)
    tiers: tuple[str, ...] | None = Field(None, max_length=20)
    start: tuple[InstanceOf[Constraint], ...] = ()
