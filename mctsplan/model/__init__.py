"""What a problem must offer to be searched, and the tools that compile and check a model."""
