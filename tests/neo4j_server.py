"""A real Neo4j for tests: the one at NEO4J_URI, or else one started by scripts/neo4j.

Ask for the fixture `neo4j_db`. It is empty when a test starts, and its credentials are in the
environment.
"""

import os
import secrets
import signal
import subprocess
import time
from pathlib import Path
from urllib.parse import quote

import pytest

SCRIPT = Path(__file__).parents[1] / "scripts" / "neo4j"


class Database:
    """A server that held no nodes when we connected, so all of them are the tests' own."""

    def __init__(self, uri, username, password):
        import neo4j

        self.uri, self.username, self.password = uri, username, password
        login = f"://{quote(username, safe='')}:{quote(password, safe='')}@"
        self.uri_with_credentials = uri.replace("://", login)
        self._driver = neo4j.GraphDatabase.driver(
            uri, auth=(username, password), notifications_min_severity="OFF"
        )
        if self.run("MATCH (n) RETURN 1 LIMIT 1"):
            self.close()
            pytest.fail("NEO4J_URI names a database that holds data. Name an empty one, or none.")
        self._kept = {name for _, name in self._rules()}

    def run(self, query, **parameters):
        return [record.data() for record in self._driver.execute_query(query, parameters).records]

    def run_script(self, text):
        for statement in filter(str.strip, f"{text}\n".split(";\n")):
            self.run(statement)

    def wipe(self):
        self.run("MATCH (n) DETACH DELETE n")
        for kind, name in self._rules():
            if name not in self._kept:
                self.run(f"DROP {kind} `{name}` IF EXISTS")

    def close(self):
        self._driver.close()

    def _rules(self):
        return [
            (kind, row["name"])
            for kind in ("CONSTRAINT", "INDEX")
            for row in self.run(f"SHOW {kind} YIELD name")
        ]


class Server:
    """A server of our own, which a test may kill and start again."""

    def __init__(self, home):
        self._home = home
        self.password = secrets.token_hex(12)
        self.uri = None

    def start(self):
        # The optimising compiler only slows down a server that lives this briefly.
        settings = {"NEO4J_PASSWORD": self.password, "JAVA_OPTS": "-XX:TieredStopAtLevel=1"}
        started = subprocess.run(
            [SCRIPT, "start", self._home], env=os.environ | settings, capture_output=True, text=True
        )
        assert started.returncode == 0, started.stderr
        self.uri = started.stdout.strip()

    def kill(self):
        record = self._home / "pid"
        if record.exists():
            os.kill(int(record.read_text()), signal.SIGKILL)
            record.unlink()
            time.sleep(0.3)


@pytest.fixture(scope="session")
def own_neo4j(program, tmp_path_factory):
    program("java")
    program("mvn")
    server = Server(tmp_path_factory.mktemp("neo4j"))
    try:
        server.start()
        yield server
    finally:
        server.kill()


@pytest.fixture(scope="session")
def neo4j_server(request):
    """The session's database, as the last test left it."""
    if uri := os.environ.get("NEO4J_URI"):
        username = os.environ.get("NEO4J_USERNAME", "neo4j")
        database = Database(uri, username, os.environ.get("NEO4J_PASSWORD", ""))
    else:
        server = request.getfixturevalue("own_neo4j")
        database = Database(server.uri, "neo4j", server.password)
    yield database
    database.wipe()
    database.close()


@pytest.fixture
def neo4j_db(neo4j_server, monkeypatch):
    neo4j_server.wipe()
    monkeypatch.setenv("NEO4J_USERNAME", neo4j_server.username)
    monkeypatch.setenv("NEO4J_PASSWORD", neo4j_server.password)
    return neo4j_server
