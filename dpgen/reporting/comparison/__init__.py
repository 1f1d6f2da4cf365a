"""From runs to numbers: who is compared on what, means with their intervals, and tests."""
