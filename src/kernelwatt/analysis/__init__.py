"""Tables computed from records."""
