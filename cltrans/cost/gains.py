"""How far to trust an estimated gain, and how to say it."""

from cltrans.target.properties import Target

_UNMEASURED_MARGIN = 2


def margin(target: Target, error: float) -> float:
    """The gain that a rewrite must promise: the model's `error`, or more with no unit costs."""
    return error if target.unit_costs else max(error, _UNMEASURED_MARGIN)


def expectation(gain: float) -> str:
    return f"about {gain:.{1 if gain < 3 else 0}f}x expected"
