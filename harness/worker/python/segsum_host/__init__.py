"""Presents a Python module to the worker loop as a plugin table. Private to segsum."""
