"""The errors that a user can mend. The command line prints their message alone and exits 2."""


class SpecError(ValueError):
    """Bad input. The message names the key or file, and what it accepts."""


class DamagedError(SpecError):
    """Something stored is missing or does not match its checksum."""
