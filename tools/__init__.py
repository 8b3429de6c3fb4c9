"""Generators for the files that follow from the code or from the test cases."""
