"""Dataset folders and the runs stored in them."""
