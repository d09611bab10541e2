"""What Quill knows of model servers and search engines. The gateway in policy/ sends every request for it."""
