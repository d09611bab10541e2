"""The two researchers, which take part when the web is possible: one reads pages, and one drives a browser."""
