"""The functions that the model's code is given: to load tables, to save them, and to answer."""
