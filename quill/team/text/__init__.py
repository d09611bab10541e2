"""Text extraction and search, which the documents and the web researchers share."""
