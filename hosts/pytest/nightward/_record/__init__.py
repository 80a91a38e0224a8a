"""Turns the calls that existing tests make into behaviors (docs/recording.md).

Invariant: a test sees what it would see without this. Nothing is wrapped or rewritten, since the
interpreter reports the calls, and showing a value runs no code that could change anything.
"""
