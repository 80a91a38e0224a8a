"""Finds the state that outlives a test, and which of it a test touched or altered.

Everything that the project's modules, classes, wider fixtures and parameters lead to is shared out
among roots. A test uses the roots that the names in the functions which it ran can lead to, and
those are compared with their last snapshot when it ends.
"""
