"""What people made of the findings."""

from tsad_core.review.verdicts import VERDICTS, Review, Verdict, read_verdicts

__all__ = ["VERDICTS", "Review", "Verdict", "read_verdicts"]
