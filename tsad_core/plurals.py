"""Numbers of things, in words."""


def counted(number: float, noun: str) -> str:
    """Such as "1 event" or "1,200 events"."""
    return f"{number:,.12g} {noun}{'s' * int(number != 1)}"
