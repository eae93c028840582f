"""How the labs write their numbers."""


def figure(value: object, digits: int = 2) -> str:
    """To that many significant digits, with thousands written out."""
    rounded = float(format(value, f".{digits}g"))
    text = f"{rounded:,.0f}" if 10**digits <= abs(rounded) < 1e7 else f"{rounded:.{digits}g}"
    return text.replace("-", "−")
