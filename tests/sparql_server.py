"""A real Oxigraph server on loopback."""

import socket
import subprocess
import sysconfig
import time
from contextlib import contextmanager
from pathlib import Path
from urllib.request import Request, urlopen


@contextmanager
def oxigraph(trig):
    """Serve TriG text, and yield the address of the query endpoint."""
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    command = [Path(sysconfig.get_path("scripts")) / "oxigraph", "serve", "-b", f"127.0.0.1:{port}"]
    with subprocess.Popen(command, stderr=subprocess.DEVNULL) as server:
        try:
            while not _listens(port):
                assert server.poll() is None, "Oxigraph did not start"
                time.sleep(0.02)
            headers = {"Content-Type": "application/trig"}
            urlopen(Request(f"http://127.0.0.1:{port}/store", trig.encode(), headers)).close()
            yield f"http://127.0.0.1:{port}/query"
        finally:
            server.kill()


def _listens(port):
    with socket.socket() as client:
        return client.connect_ex(("127.0.0.1", port)) == 0
