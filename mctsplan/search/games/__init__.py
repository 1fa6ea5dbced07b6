"""The enhancements for games, as one extension."""
