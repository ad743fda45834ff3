"""The content of the page's sections, which the templates lay out."""
