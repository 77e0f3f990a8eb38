"""Gets what agents do into the vault and the index."""
