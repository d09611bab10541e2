"""Where the tables are in a grid of rows: what is a title, a header, data, a total or a footnote."""
