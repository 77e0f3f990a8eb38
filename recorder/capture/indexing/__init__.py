"""From the vault into the index."""
