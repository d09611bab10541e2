"""Copies tables from PostgreSQL and MySQL. A driver is imported only when its database is named."""
