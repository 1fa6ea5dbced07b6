"""The experiments that tell what kind of thing a random field is. `survey.py` runs them in order."""
