"""What people made of the findings: a Verdict on a period, the Review that holds them, and its History."""

from tsad_core.review.conditions import about_sensor, noting
from tsad_core.review.files import read_verdicts
from tsad_core.review.history import Change, Edit, History
from tsad_core.review.judgement import PARTLY_JUDGED, Judgement
from tsad_core.review.review import Review
from tsad_core.review.verdict import FAULTY, VERDICTS, Verdict

__all__ = [
    "FAULTY",
    "PARTLY_JUDGED",
    "VERDICTS",
    "Change",
    "Edit",
    "History",
    "Judgement",
    "Review",
    "Verdict",
    "about_sensor",
    "noting",
    "read_verdicts",
]
