"""Many questions, each in a fresh sandbox. `batch` and `eval` share this runner."""
