"""Copy bandwidth."""
