"""GDN: forecast each sensor from its neighbours in a learnt graph, and score the errors."""

from tsad_core.models.gdn.detector import GDN
from tsad_core.models.gdn.settings import GDNSettings

__all__ = ["GDN", "GDNSettings"]
