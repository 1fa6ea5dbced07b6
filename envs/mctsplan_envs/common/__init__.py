"""What several domains share: checks of settings, drawing, notation, and entry points for Gymnasium."""
