"""The `batch` command's work: answer a file of questions and summarise the results."""
