"""Runs programs in confined processes, and tells what a caller saw of each."""
