"""Normal behaviour, and the lasting deviations from it. All of it works on standardised arrays, without names.

A `Behaviour` says what each sensor should read given the others. A `Tracker` follows rows against it, and keeps the
`Condition`s: the sensors that have read off for a long time.
"""

from tsad_core.conditions.behaviour import Behaviour
from tsad_core.conditions.blocks import Blocks
from tsad_core.conditions.cycles import DAY
from tsad_core.conditions.learning import learn_behaviour
from tsad_core.conditions.ledger import Condition, Ledger
from tsad_core.conditions.tracker import Followed, Tracker
from tsad_core.conditions.verdicts import Judge, Verdicts

__all__ = [
    "DAY",
    "Behaviour",
    "Blocks",
    "Condition",
    "Followed",
    "Judge",
    "Ledger",
    "Tracker",
    "Verdicts",
    "learn_behaviour",
]
