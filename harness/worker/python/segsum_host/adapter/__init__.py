"""Makes a plugin of a function that has a library's signature. See docs/reference/functions.md."""
