"""The retriever, which takes part when there are documents."""
