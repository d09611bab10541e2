"""The two kinds of file that may leave the sandbox. Each is parsed and written anew, never copied."""
