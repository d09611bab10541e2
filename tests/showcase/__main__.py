import sys
from pathlib import Path

from launcher.render import word
from tests.showcase import QUESTIONS, run

folder = Path(sys.argv[1])
folder.mkdir(parents=True, exist_ok=True)
for name in sys.argv[2:] or QUESTIONS:
    report = run(name, folder, fresh=True)
    print(name, word.write(report).parent, *filter(None, (step.error for step in report.steps)))
