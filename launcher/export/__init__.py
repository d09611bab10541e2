"""Descriptions of the sandbox for other tools."""
