"""The user's documents: read into sections, put into the first prompt, and searched by `retriever`."""
