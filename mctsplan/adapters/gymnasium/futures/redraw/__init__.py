"""Drawing the unrevealed part of each future anew, at the start of every simulation."""
