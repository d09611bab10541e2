"""The launcher's side of a running sandbox. Everything that comes out passes through here, untrusted."""
