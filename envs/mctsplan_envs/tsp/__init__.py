"""The travelling salesman problem, symmetric or not."""
