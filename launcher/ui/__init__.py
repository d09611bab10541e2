"""The web page: a Starlette app on the trusted side, with one `Sandbox` for each conversation."""
