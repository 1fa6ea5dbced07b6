"""The bundled selection rules."""
