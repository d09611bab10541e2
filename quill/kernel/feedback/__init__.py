"""What the model is told about its code: a refused import, its output, its error."""
