"""One decision on several cores."""
