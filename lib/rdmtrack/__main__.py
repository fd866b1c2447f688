"""`python -m rdmtrack` is the `rdmtrack` command."""

from rdmtrack.cli import main

if __name__ == "__main__":
    main()
