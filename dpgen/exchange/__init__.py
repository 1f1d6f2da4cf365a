"""Other people's files, in and out. ``formats`` turns a file into a table; ``roles`` says what its columns are."""
