"""Shows values as `compare` does, but inside a test, where looking must leave no trace."""
