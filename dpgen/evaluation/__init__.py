"""Running algorithms on datasets, and scoring what they answer."""
