"""What crosses the channel: its messages, table profiles and the report. Imports pydantic alone."""
