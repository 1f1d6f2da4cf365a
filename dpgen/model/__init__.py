"""The mathematics. Nothing here reads or writes a file."""
