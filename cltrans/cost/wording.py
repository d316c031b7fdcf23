"""How a remark words an estimate."""


def expectation(gain: float) -> str:
    return f"about {gain:.{1 if gain < 3 else 0}f}x expected"
