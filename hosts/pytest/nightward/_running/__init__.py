"""`nightward.behavior`: captures for whichever test or fixture is running.

That is read from the stack at the call, so a run that never calls it pays nothing.
"""
