"""`python -m launcher` is the `quill-sandbox` command."""

import sys

from launcher.cli import main

sys.exit(main())
