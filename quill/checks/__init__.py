"""Where an answer came from. `witness` watches the kernel; `record` and `review` judge, without pandas."""
