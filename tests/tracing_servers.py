"""A real Phoenix and a real MLflow on loopback, from environments of their own.

`scripts/tracing-servers` installs them. Without them the tests skip, except in CI.
"""

import os
import signal
import socket
import subprocess
import time
from contextlib import closing, suppress
from pathlib import Path

import httpx
import pytest

HOME = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "kg-explain-dev"
QUIET = {
    "PHOENIX_HOST": "127.0.0.1",
    "PHOENIX_TELEMETRY_ENABLED": "false",
    "PHOENIX_ALLOW_EXTERNAL_RESOURCES": "false",
    "MLFLOW_DISABLE_TELEMETRY": "true",
    "MLFLOW_SERVER_ENABLE_JOB_EXECUTION": "false",
}


def free_port():
    with closing(socket.create_server(("127.0.0.1", 0))) as taken:
        return taken.getsockname()[1]


class Running:
    """A server that a test may stop, and start again on the same data."""

    def __init__(self, kind, folder):
        self._folder, port = folder, free_port()
        self.url, self._environment = f"http://127.0.0.1:{port}", os.environ | QUIET
        if kind == "phoenix":
            self._command = [HOME / "arize-phoenix/bin/phoenix", "serve"]
            self._health = "/healthz"
            self._environment |= {
                "PHOENIX_PORT": str(port),
                "PHOENIX_GRPC_PORT": str(free_port()),
                "PHOENIX_WORKING_DIR": str(folder),
            }
        else:
            self._command = [HOME / "mlflow/bin/mlflow", "server", "--host", "127.0.0.1"]
            self._command += ["--port", str(port), "--workers", "1"]
            self._command += ["--backend-store-uri", f"sqlite:///{folder}/mlflow.db"]
            self._health = "/health"
        self._environment.pop("PYTHONPATH", None)
        if not self._command[0].exists():
            (pytest.fail if os.environ.get("CI") else pytest.skip)(f"{kind} is not installed")

    def __enter__(self):
        log = self._folder / "server.log"
        with log.open("ab") as output:
            self._process = subprocess.Popen(
                self._command,
                env=self._environment,
                cwd=self._folder,
                stdout=output,
                stderr=output,
                start_new_session=True,
            )
        deadline = time.monotonic() + 400
        while self._process.poll() is None and time.monotonic() < deadline:
            with suppress(httpx.HTTPError):
                httpx.get(self.url + self._health, trust_env=False).raise_for_status()
                return self
            time.sleep(0.5)
        self.__exit__()
        pytest.fail(f"The server did not start: {log.read_text()[-2000:]}")

    def __exit__(self, *failure):
        with suppress(ProcessLookupError):
            os.killpg(self._process.pid, signal.SIGKILL)
        self._process.wait()
