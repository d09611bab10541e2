"""Runs a `local:` model. Nothing here decides what may leave, or is imported for any other model."""

import os

# ONNX Runtime reports to Microsoft unless this is set before it is imported.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"
