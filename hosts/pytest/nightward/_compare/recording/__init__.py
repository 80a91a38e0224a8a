"""Record what test code does, as steps that can be replayed outside the tests."""
