"""Many runs: sweeps, the suite, and where their tasks execute."""
