"""Write bandwidth."""
