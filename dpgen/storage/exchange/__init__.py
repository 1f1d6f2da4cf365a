"""Other programs' files: reading their data and labels, and writing datasets for them."""
