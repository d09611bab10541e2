"""The sandbox's image: its source files, the connection to Docker, and the build."""
