"""Running the installed command as a user would."""

import re
import subprocess
import sys
from pathlib import Path

COMMAND = str(Path(sys.executable).with_name("kg-explain"))


def run(*arguments, **options):
    """`stderr` lacks the lines of progress, whose number depends on the machine's speed."""
    command = [COMMAND, *map(str, arguments)]
    done = subprocess.run(command, capture_output=True, encoding="utf-8", check=False, **options)
    done.stderr = re.sub(r"(?m)^\[\d+ s\] .*\n", "", done.stderr)
    return done
