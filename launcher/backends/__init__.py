"""The places where a sandbox can run. Each module has `start(spec)`, a context manager that gives a `Container`."""
