"""The model compiler: turns a `@compiled` model into the machine code behind a `ModelInterface`."""
