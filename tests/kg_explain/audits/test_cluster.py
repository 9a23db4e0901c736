"""Where workers sit on a real Ray cluster. Its GPUs are only declared, which is all Ray needs."""

import os
import time

import pytest

import kg_explain
from tests.kg_explain.audits.world import answer, traces

pytestmark = pytest.mark.service


@pytest.fixture
def cluster(monkeypatch):
    monkeypatch.setenv("RAY_USAGE_STATS_ENABLED", "0")
    monkeypatch.setenv("RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER", "0")  # Keeps nodes on loopback.
    monkeypatch.setenv("RAY_AUTH_MODE", "disabled")
    monkeypatch.delenv("CUDA_VISIBLE_DEVICES", raising=False)
    from ray.cluster_utils import Cluster

    node = {"object_store_memory": 100 * 2**20, "node_ip_address": "127.0.0.1"}
    head = {**node, "num_cpus": 3, "num_gpus": 2, "include_dashboard": False}
    cluster = Cluster(initialize_head=True, head_node_args=head)
    try:
        # The first node has a CPU to spare, where this one's worker would fit too.
        cluster.add_node(**node, num_cpus=1, num_gpus=0)
        yield cluster
    finally:
        cluster.shutdown()


def test_each_gpu_and_each_node_without_one_gets_a_worker(cluster, tmp_path):
    seats = tmp_path / "seats"
    seats.mkdir()

    def generator(question, facts):
        import ray

        node = ray.get_runtime_context().get_node_id()
        (seats / f"{node} {os.environ.get('CUDA_VISIBLE_DEVICES', '')}").touch()
        deadline = time.monotonic() + 30
        while len(list(seats.iterdir())) < 3 and time.monotonic() < deadline:
            time.sleep(0.05)
        return answer(question, facts)

    options = {"generator": generator, "ray": cluster.address, "budget": 1}
    assert kg_explain.audit(traces=traces(3), out=tmp_path / "out", **options)["completed"] == 3
    head, (other,) = cluster.head_node.node_id, (node.node_id for node in cluster.worker_nodes)
    assert {seat.name for seat in seats.iterdir()} == {f"{head} 0", f"{head} 1", f"{other} "}
