"""The rules for what may leave the sandbox, and the gateway that alone sends anything out."""
