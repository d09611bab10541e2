"""`python -m quill.kernel` runs a kernel that is not forked."""

from quill.kernel.spawn import run_kernel

run_kernel()
