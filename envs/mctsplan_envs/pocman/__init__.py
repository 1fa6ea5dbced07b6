"""PocMan: Pac-Man who senses only what is near."""
