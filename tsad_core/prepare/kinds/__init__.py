"""Kinds of tag. Each is a `Tag` that says how its readings are held, resampled, judged and written.

`finding` tells the kinds from healthy data, and `Tags` applies those of one machine.
"""
