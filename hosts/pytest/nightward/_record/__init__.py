"""Turns the calls that existing tests make into behaviors (docs/existing-tests.md).

Invariant: a test sees what it would see without this. No function is wrapped (`events`), and
showing a value runs no code that could change anything (`showing`).
"""
