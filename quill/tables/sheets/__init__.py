"""A workbook's cells as a spreadsheet shows them.

This package runs in a process of its own, and imports nothing else from Quill so that it starts quickly.
"""
