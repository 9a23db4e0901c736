"""Running the installed command as a user would."""

import subprocess
import sys
from pathlib import Path

COMMAND = str(Path(sys.executable).with_name("kg-explain"))


def run(*arguments, **options):
    command = [COMMAND, *map(str, arguments)]
    return subprocess.run(command, capture_output=True, encoding="utf-8", check=False, **options)
