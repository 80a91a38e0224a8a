"""Report which statements ran, and which way their conditions went.

Callers read and clear `hits`, `paths` and `compared`, which are never rebound.
"""

from .loading import install
from .reports import compared, compared_nodes, hits, paths

__all__ = ["compared", "compared_nodes", "hits", "install", "paths"]
