"""`python -m mctsplan`."""

from mctsplan.cli import main

if __name__ == "__main__":
    main()
