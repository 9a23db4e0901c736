"""The peers' own environment, and the one process that keeps them loaded."""

import json
import os
import shutil
import subprocess
import sys
from importlib.metadata import version
from pathlib import Path
from typing import Any

from benchmarks.peers.results import Row

FOLDER = Path(__file__).parents[2] / ".cache" / "peers-env"
RUNNER = Path(__file__).with_name("runner.py")
# rag-exp imports faiss without declaring it.
PEERS = ("context-cite==0.0.4", "rag-exp==0.2", "faiss-cpu")
# TracLLM pins an old torch and flash-attn, of which its black-box mode needs neither.
UNPINNED, ITS_IMPORTS = "tracllmkit==0.1.2", ("nvidia-ml-py", "openai", "tiktoken")
SAME_AS_OURS = ("torch", "transformers", "captum", "shap")


def peer_python() -> Path:
    """Build the environment unless it is already as wanted."""
    python = FOLDER / ("Scripts" if os.name == "nt" else "bin") / "python"
    wanted = [
        *PEERS,
        *ITS_IMPORTS,
        *(f"{name}=={version(name).split('+')[0]}" for name in SAME_AS_OURS),
    ]
    record = FOLDER / "installed.txt"
    if record.exists() and record.read_text().split() == [*wanted, UNPINNED]:
        return python
    uv = shutil.which("uv", path=Path(sys.executable).parent) or shutil.which("uv")
    if not python.exists():
        subprocess.run([sys.executable, "-m", "venv", FOLDER], check=True)
    install = [uv, "pip", "install", "--python", python] if uv else [python, "-m", "pip", "install"]
    subprocess.run([*map(str, install), "--quiet", *wanted], check=True)
    subprocess.run([*map(str, install), "--quiet", "--no-deps", UNPINNED], check=True)
    record.write_text("\n".join([*wanted, UNPINNED]))
    return python


class Peers:
    """Sends runner.py one job a line, and reads one result a line."""

    def __init__(self, log: Path, **setup: Any) -> None:
        self._log = log
        command = [str(peer_python()), "-P", str(RUNNER), json.dumps(setup)]
        with log.open("a") as errors:
            self._process = subprocess.Popen(
                command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=errors, text=True
            )

    def run(self, method: str, **job: Any) -> Row:
        """One timed run of a peer."""
        assert self._process.stdin and self._process.stdout
        print(json.dumps({"method": method, **job}), file=self._process.stdin, flush=True)
        line = self._process.stdout.readline()
        if not line:
            raise RuntimeError(f"{method} failed: see {self._log}")
        row: Row = json.loads(line)
        return row

    def close(self) -> None:
        """End the process."""
        self._process.kill()
        self._process.wait()
