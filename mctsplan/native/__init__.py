"""The plumbing between Python and compiled code. It knows nothing of search."""
