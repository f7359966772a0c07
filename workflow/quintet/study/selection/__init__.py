"""Turn stored predictions into the selection study's tables."""
