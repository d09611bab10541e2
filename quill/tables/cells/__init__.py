"""What the text in a column means, and the SQL that converts it."""
