"""The launcher's code that runs within a sandbox. It holds no secret and imports only the standard library."""
