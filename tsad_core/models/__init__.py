"""The detectors: one contract, one registry, one training loop."""
