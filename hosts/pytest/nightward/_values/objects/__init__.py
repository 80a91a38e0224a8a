"""Plain instances, responses, rows and the other types that releases up to 0.4.0 refused.

No stored bytes bind these, so within them secrets are masked and shared parts are written once.
"""
