"""Numbers in words, for findings and reports alike."""

from math import floor, inf, log10


def usd(amount: float | None) -> str:
    """Cents from a dollar up, three significant digits below."""
    if amount is None:
        return "unknown"
    if amount == inf:
        return "unbounded"
    if amount < 0:
        return "-" + usd(-amount)
    if amount == 0:
        return "$0"
    if amount >= 1:
        return f"${amount:,.2f}"
    whole, _, fraction = f"{amount:.{2 - floor(log10(amount))}f}".partition(".")
    return f"${whole}.{fraction.rstrip('0').ljust(2, '0')}"


def number(value: float | None) -> str:
    """Whole from 100 up, three significant digits below."""
    if value is None:
        return "unknown"
    if value == inf:
        return "unbounded"
    return f"{value:,.0f}" if abs(value) >= 100 else f"{value:.3g}"


def counted(value: float | None, noun: str, plural: str = "") -> str:
    """Such as "1 call" and "2.5 calls"."""
    text = number(value)
    return f"{text} {noun if text == '1' else plural or noun + 's'}"
