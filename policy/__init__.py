"""The trusted side's rules, and the gateway that alone sends anything out."""
