import errno
import json
import os
import signal
import subprocess
import sys
import time

import pytest

import kg_explain
from kg_explain import KGExplainError
from kg_explain.audits.folder import AuditFolder
from tests.kg_explain.audits.world import Logging, answer, traces

COUNT = 12


def audit(out, generator, **options):
    return kg_explain.audit(traces=traces(COUNT), out=out, generator=generator, **options)


def outputs(out):
    return (out / "summary.json").read_text(), (out / "questions.csv").read_bytes()


def asked(log):
    return [line.split("#")[1] for line in log.read_text().splitlines()] if log.exists() else []


def wait_until(condition):
    deadline = time.monotonic() + 180
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


@pytest.fixture(scope="module")
def unbroken(tmp_path_factory):
    out = tmp_path_factory.mktemp("unbroken")
    audit(out / "audit", Logging(out / "log"))
    return outputs(out / "audit")


def start(tmp_path, pause, **options):
    script = (
        "import json, signal, sys, kg_explain; from tests.kg_explain.audits.world import *;"
        "signal.signal(signal.SIGINT, signal.default_int_handler);"
        f"kg_explain.audit(traces=traces({COUNT}), out=sys.argv[1] + '/audit',"
        f" generator=Logging(sys.argv[1] + '/log', {pause}), **json.loads(sys.argv[2]))"
    )
    return subprocess.Popen([sys.executable, "-c", script, str(tmp_path), json.dumps(options)])


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGKILL])
def test_a_stopped_audit_resumes_and_repeats_nothing(tmp_path, unbroken, stop):
    process = start(tmp_path, 0.2)
    wait_until(lambda: len(asked(tmp_path / "log")) >= 4)
    with pytest.raises(KGExplainError, match="Another audit is running"):
        audit(tmp_path / "audit", Logging(tmp_path / "other"))
    process.send_signal(stop)
    process.wait()
    finished = {result.id for result in AuditFolder(tmp_path / "audit").results()}
    assert 3 <= len(finished) < COUNT
    audit(tmp_path / "audit", Logging(tmp_path / "again"))
    assert set(asked(tmp_path / "again")) == {f"q{n}" for n in range(COUNT)} - finished
    assert outputs(tmp_path / "audit") == unbroken


@pytest.mark.parametrize("writes", [0, 5, 6, 7, 3 * COUNT + 12])
def test_a_full_disk_loses_nothing(tmp_path, unbroken, monkeypatch, writes):
    room = iter(range(writes))

    def sync(descriptor):
        if next(room, None) is None:
            raise OSError(errno.ENOSPC, "No space left on device")

    with monkeypatch.context() as patch, pytest.raises(KGExplainError, match="Free some space"):
        patch.setattr(os, "fsync", sync)
        audit(tmp_path / "audit", Logging(tmp_path / "log"))
    audit(tmp_path / "audit", Logging(tmp_path / "log"))
    assert len(asked(tmp_path / "log")) <= COUNT + 1
    assert outputs(tmp_path / "audit") == unbroken


def test_a_failed_call_is_recorded_and_tried_again(tmp_path):
    broken = {"#q1"}

    def flaky(question, facts):
        if question.split()[-1] in broken:
            raise ConnectionError("reset")
        return answer(question, facts)

    first = audit(tmp_path, flaky, depth="quick")
    assert (first["completed"], first["failed"]) == (COUNT - 1, 1)
    broken.clear()
    assert audit(tmp_path, flaky, depth="quick")["completed"] == COUNT


@pytest.fixture
def cluster(monkeypatch):
    monkeypatch.setenv("RAY_USAGE_STATS_ENABLED", "0")
    # Despite its name, this is what keeps every node on the loopback address.
    monkeypatch.setenv("RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER", "0")
    monkeypatch.setenv("RAY_AUTH_MODE", "disabled")
    from ray.cluster_utils import Cluster

    node = {"num_cpus": 1, "object_store_memory": 100 * 2**20, "node_ip_address": "127.0.0.1"}
    cluster = Cluster(initialize_head=True, head_node_args={**node, "include_dashboard": False})
    try:
        cluster.add_node(**node)
        yield cluster
    finally:
        cluster.shutdown()


@pytest.mark.service
def test_two_ray_nodes_give_the_same_results_though_a_worker_is_killed(tmp_path, unbroken, cluster):
    def workers():
        log = tmp_path / "log"
        lines = log.read_text().splitlines() if log.exists() else []
        return list(dict.fromkeys(int(line.split()[0]) for line in lines))

    process = start(tmp_path, 1.0, ray=cluster.address)
    try:
        wait_until(lambda: len(workers()) == 2 or process.poll() is not None)
        os.kill(workers()[1], signal.SIGKILL)
        assert process.wait(timeout=240) == 0
    finally:
        process.kill()
    assert process.pid not in workers()
    assert len(asked(tmp_path / "log")) == COUNT + 1
    assert outputs(tmp_path / "audit") == unbroken
