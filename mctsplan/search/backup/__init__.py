"""The bundled backups."""
