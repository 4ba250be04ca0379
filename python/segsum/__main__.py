"""`python -m segsum` is the `segsum` command."""

from segsum._programs import main

main()
