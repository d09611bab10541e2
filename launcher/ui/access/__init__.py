"""Who may reach the page, and which of its routes."""
