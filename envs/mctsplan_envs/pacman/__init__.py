"""A game like Ms Pac-Man, with the knowledge that a real-time search needs to play it."""
