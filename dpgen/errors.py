"""The errors whose message is all that a user needs."""


class SpecError(ValueError):
    """Bad input. The message names the key or file, and what it accepts. The command line exits 2."""


class DamagedError(SpecError):
    """Something stored is missing or does not match its checksum."""


class RunError(RuntimeError):
    """Work failed though its input was good. The command line makes it a failed row, and exits 1."""
