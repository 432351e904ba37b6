"""One real Spark for these tests: a driver in this process that also serves Spark Connect."""

import socket
import warnings

import pytest

from confoundry.errors import GraphError
from confoundry.graph.neo4j import java
from confoundry.spark import cluster
from tests.workspaces import lacking

MASTER = "local[2]"
# On a few thousand rows, Spark's time goes into compiling and scheduling.
_SMALL_DATA = {
    "spark.sql.shuffle.partitions": "2",
    "spark.sql.adaptive.enabled": "false",
    "spark.sql.autoBroadcastJoinThreshold": "-1",
    "spark.sql.codegen.wholeStage": "false",
    "spark.sql.codegen.factoryMode": "NO_CODEGEN",
    "spark.sql.constraintPropagation.enabled": "false",
    "spark.sql.artifact.isolation.enabled": "false",
    "spark.sql.ui.explainMode": "simple",
    "spark.sql.maxPlanStringLength": "100",
}


def start(warehouse, port):
    from pyspark.sql import SparkSession

    serving = {
        "spark.plugins": "org.apache.spark.sql.connect.SparkConnectPlugin",
        "spark.connect.grpc.binding.address": "127.0.0.1",
        "spark.connect.grpc.binding.port": str(port),
        "spark.sql.warehouse.dir": str(warehouse),
    }
    settings = cluster.driver_settings(MASTER) | _SMALL_DATA | serving
    with warnings.catch_warnings(action="ignore"):
        return SparkSession.builder.config(map=settings).getOrCreate()


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


@pytest.fixture(scope="session")
def spark(tmp_path_factory):
    """The session, and its Spark Connect address."""
    try:
        java.find_java()
        session = start(tmp_path_factory.mktemp("warehouse"), port := free_port())
    except (GraphError, ImportError) as error:
        lacking(f"no Spark: {error}")
    yield session, f"sc://127.0.0.1:{port}"
    session.stop()
