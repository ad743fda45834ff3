"""The copy-bandwidth ceiling."""
