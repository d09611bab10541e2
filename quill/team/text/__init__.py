"""What the retriever and the researchers share: text is taken out of a file, cut up and searched."""
