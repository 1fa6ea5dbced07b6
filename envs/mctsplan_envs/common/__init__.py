"""What several domains share: checks of settings, drawing, remarks, and entry points for Gymnasium."""
