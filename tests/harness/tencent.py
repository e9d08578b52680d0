"""Calls a hub through Tencent's own client for Node."""
import json
import shutil
import subprocess
from datetime import datetime, timedelta, timezone

from harness.process import ROOT, environment

FOLDER = ROOT / "tests" / "tencent"
NAMESPACE = "QCE/TI_TRAINTASK"


def iso(time, hours=8):
    return datetime.fromtimestamp(time, timezone(timedelta(hours=hours))).isoformat()


def instance(**dimensions):
    return {"Dimensions": [{"Name": name, "Value": value} for name, value in dimensions.items()]}


def points(entry, key="Values"):
    assert len(entry["Timestamps"]) == len(entry[key])
    return dict(zip(entry["Timestamps"], entry[key]))


class Sdk:
    def __init__(self):
        self.process = subprocess.Popen([shutil.which("node"), FOLDER / "client.mjs"], text=True,
                                        env=environment(), stdin=subprocess.PIPE,
                                        stdout=subprocess.PIPE)

    def call(self, **call):
        print(json.dumps(call), file=self.process.stdin, flush=True)
        return json.loads(self.process.stdout.readline())

    def stop(self):
        self.process.communicate(timeout=20)


class Caller:
    """The holder of a new signing key. how overrides what client.mjs is told."""

    def __init__(self, sdk, hub, name, role="user"):
        key = json.loads(
            hub.cli("token", "add", name, "--role", role, "--signing", "--json").stdout)
        self.sdk, self.hub = sdk, hub
        self.credential = {"secretId": key["secret_id"], "secretKey": key["secret_key"]}

    def call(self, action, how=None, **parameters):
        return self.sdk.call(**{"url": self.hub.url, "credential": self.credential,
                                "action": action, **(how or {}),
                                "parameters": {"Namespace": NAMESPACE, **parameters}})

    def code(self, **how):
        """Of the error that a good request meets; None if there is none."""
        return self.call("DescribeBaseMetrics", how, MetricName="Gpuutil").get(
            "Error", {}).get("Code")

    def data(self, metric, *instances, period=10, **parameters):
        answer = self.call("GetMonitorData", MetricName=metric, Instances=instances, Period=period,
                           **parameters)
        assert "Error" not in answer, answer
        return answer
