"""From one long file with no list of healthy periods to a plan for training, with a reason for each part."""

lazy from tsad_core.proposal.advice import Advice, Suggestion, advise

__all__ = ["Advice", "Suggestion", "advise"]
