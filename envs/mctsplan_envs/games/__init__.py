"""The bundled games, a folder each."""
