"""One module for each page. A view takes a Visit and calls operations."""
