"""The first process of every sandbox. It starts the team, holds it to the caps, and leaves nothing behind.

It is the launcher's own code and holds no secret. The team can't inspect it or outlive it, so what it
enforces holds when the team is hostile.
"""
