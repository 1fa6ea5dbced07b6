"""Minimax search, alone and within MCTS."""
