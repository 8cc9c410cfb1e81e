from tsad_core.models.gdn import GDN as Auto

__all__ = ["Auto"]
