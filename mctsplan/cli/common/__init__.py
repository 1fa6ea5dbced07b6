"""What all commands share: options, problems by name, and output."""
