"""The write-bandwidth ceiling."""
