"""What a comparison has found: its records, their file, and the reports made from them."""
