"""The Compose file as Compose itself reads it. No Docker engine is needed, and none is used."""

import json
import os
import shutil
import subprocess
import tomllib
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]


@pytest.fixture(scope="module")
def compose(program):
    plugin = ["docker", "compose"]
    has_plugin = (
        shutil.which("docker")
        and subprocess.run([*plugin, "version"], capture_output=True).returncode == 0
    )
    command = plugin if has_plugin else [program("docker-compose")]

    def config(password, **more):
        return subprocess.run(
            [*command, "--env-file", os.devnull, "config", "--format", "json"],
            cwd=ROOT,
            env=os.environ | {"NEO4J_PASSWORD": password, **more},
            capture_output=True,
            text=True,
        )

    return config


@pytest.fixture(scope="module")
def services(compose):
    result = compose("from-the-environment")
    assert result.returncode == 0, result.stderr
    return json.loads(result.stdout)["services"]


def test_there_is_no_default_password(compose):
    result = compose("")
    assert result.returncode != 0
    assert "Set NEO4J_PASSWORD" in result.stderr


def test_both_services_get_the_same_password(services):
    assert services["neo4j"]["environment"]["NEO4J_AUTH"] == "neo4j/from-the-environment"
    assert services["workbench"]["environment"]["NEO4J_PASSWORD"] == "from-the-environment"


@pytest.mark.parametrize(
    ("password", "said"),
    [("made-up/password", "holds a /"), ("tiny", "too short"), ("made up $ 'pass\"word*", "")],
)
def test_a_password_that_neo4j_would_log_is_refused_first(services, password, said):
    check = services["check-password"]
    assert check["environment"] == {"PASSWORD": "from-the-environment"}
    waits = services["neo4j"]["depends_on"]["check-password"]
    assert waits["condition"] == "service_completed_successfully"
    # Compose prints a dollar sign doubled, as it is written.
    command = [part.replace("$$", "$") for part in check["entrypoint"]]
    done = subprocess.run(
        command, env=os.environ | {"PASSWORD": password}, capture_output=True, text=True
    )
    assert done.returncode == bool(said)
    assert said in done.stderr
    assert password not in done.stdout + done.stderr


def test_the_tool_gets_its_keys_and_may_write_in_its_folder(compose):
    keys = {"OPENAI_API_KEY": "made-up-key", "HF_TOKEN": "made-up-token"}
    given = compose("from-the-environment", KG_EXPLAIN_USER="501:20", **keys)
    workbench = json.loads(given.stdout)["services"]["workbench"]
    assert keys.items() <= workbench["environment"].items()
    (folder,) = (volume for volume in workbench["volumes"] if volume["target"] == "/graphs")
    assert (folder.get("read_only", False), workbench["user"]) == (False, "501:20")


def test_ports_are_published_on_loopback_only(services):
    ports = [port for service in services.values() for port in service.get("ports", ())]
    assert {port["host_ip"] for port in ports} == {"127.0.0.1"}
    assert 7687 in {port["target"] for port in ports}


def test_the_workbench_listens_where_its_published_port_leads(services):
    workbench = services["workbench"]
    flags = dict(zip(workbench["command"][1::2], workbench["command"][2::2], strict=True))
    assert (flags["--host"], int(flags["--port"])) == ("0.0.0.0", workbench["ports"][0]["target"])


def test_neo4j_keeps_its_data_and_is_waited_for(services):
    neo4j = services["neo4j"]
    assert neo4j["image"].startswith("neo4j:5.26")
    assert [(v["type"], v["target"]) for v in neo4j["volumes"]] == [("volume", "/data")]
    assert "cypher-shell" in neo4j["healthcheck"]["test"][1]
    assert services["workbench"]["depends_on"]["neo4j"]["condition"] == "service_healthy"


def test_the_image_gets_all_that_the_wheel_is_built_from():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())
    packages = project["tool"]["hatch"]["build"]["targets"]["wheel"]["packages"]
    needed = {*packages, "pyproject.toml", project["project"]["readme"]}
    lines = [line.split() for line in (ROOT / "Dockerfile").read_text().splitlines() if line]
    copied = {path for words in lines if words[0] == "COPY" for path in words[1:-1]}
    let_in = {line[1:] for line in (ROOT / ".dockerignore").read_text().split() if line[0] == "!"}
    assert needed <= copied == let_in
    assert all((ROOT / path).exists() for path in copied)
    assert ["USER", "app"] in lines
