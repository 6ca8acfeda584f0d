"""CPU from a built function's start until its first reply, against a bare Powertools handler.

Both run under AWS's runtime client on Lambda's Python, with every module compiled beforehand.
It needs `make sam`.
"""

import json
import statistics
import subprocess
from pathlib import Path

import click

from benchmarks.harness import scratch_folder
from rehearsal.build import SAM_TOOLS, Build, Code, lambda_python
from rehearsal.instance import Usage
from rehearsal.journey import journey_through, sample_turn
from rehearsal.stack import STREAMED, Stack, rehearsed
from rehearsal.template import ROOT
from turnledger.base.jsontext import Json, encode

_BARE_LIBRARIES = ("aws-lambda-powertools[tracer]", "boto3", "pydantic")
_BARE_HANDLER = """
import os

import boto3
from aws_lambda_powertools import Logger, Metrics, Tracer
from aws_lambda_powertools.event_handler import APIGatewayHttpResolver

logger, metrics, tracer = Logger(), Metrics(), Tracer()
table = boto3.resource("dynamodb").Table(os.environ["TURNLEDGER_TABLE"])
app = APIGatewayHttpResolver(enable_validation=True)


@app.get("/api/gv/turns/<id>")
def get_turn(id: str) -> dict[str, bool]:
    return {"found": "Item" in table.get_item(Key={"pk": id, "sk": "-"})}


def handler(event, context):
    return app.resolve(event, context)
"""
# Each function's first request, from events/. Every one does the function's real work.
_FIRST_EVENTS = {
    "ingest": "post-turn",
    "review": "get-summary",
    "ledger": "list-decisions",
    "search": "search",
    "tools": "read-file",
    "mcp": "mcp-get-turn",
    "web": "turn-page",
    "indexer": "schedule",
}


@click.command()
@click.option("--runs", default=9, show_default=True)
def main(runs: int) -> None:
    _report(measure(runs))


def measure(runs: int) -> dict[str, list[Usage]]:
    """The cold starts of each function, and of "bare"."""
    with scratch_folder() as folder:
        build = Build(folder)
        runtime_client = SAM_TOOLS.glob("lib/*/site-packages/awslambdaric")
        subprocess.run([lambda_python(), "-m", "compileall", "-q", *runtime_client], check=True)
        bare = _bare(build, folder / "bare")
        with rehearsed(folder / "stack", build.code) as stack:
            session_token = _seed(stack)
            samples: dict[str, list[Usage]] = {name: [] for name in ("bare", *_FIRST_EVENTS)}
            for run in range(runs):
                samples["bare"].append(_cold(stack, "review", bare, _event("get-summary", "")))
                for name, sample in _FIRST_EVENTS.items():
                    event = _event(sample, session_token if name == "tools" else stack.token)
                    if name == "ingest":
                        event["body"] = encode({"turn": sample_turn(f"new{run}")}).decode()
                    code = build.code(stack.template.functions[name])
                    samples[name].append(_cold(stack, name, code, event))
    return samples


def _bare(build: Build, folder: Path) -> Code:
    install = [lambda_python(), "-m", "pip", "install", "--quiet", "--no-warn-conflicts"]
    pins = ROOT / "requirements" / "dev.txt"
    options = ["--target", str(folder / "python"), "--constraint", str(pins)]
    subprocess.run([*install, *options, *_BARE_LIBRARIES], check=True)
    (folder / "app.py").write_text(_BARE_HANDLER)
    return build.isolated(folder, folder / "python")


def _seed(stack: Stack) -> str:
    """Returns a token for the file tools."""
    (stack.workspace / "notes.md").write_text("Lists may nest.\n")
    with journey_through(stack) as journey:
        journey.post_turn(sample_turn("t1"))
        token = str(journey.send("POST", "/api/gv/sessions/s1/tokens", {})["token"])
    stack.invoke("indexer", STREAMED)
    stack.stop()
    return token


def _event(name: str, token: str) -> Json:
    return dict(json.loads((ROOT / "events" / f"{name}.json").read_text().replace("TOKEN", token)))


def _cold(stack: Stack, name: str, code: Code, event: Json) -> Usage:
    instance = stack.start(stack.template.functions[name], code)
    if (reply := instance.invoke(event)) and reply["statusCode"] >= 300:
        raise RuntimeError(f"{name} replied {reply}")
    usage = instance.usage()
    stack.stop()
    return usage


def _report(samples: dict[str, list[Usage]]) -> None:
    cpu = {name: statistics.median(s.cpu_seconds for s in each) for name, each in samples.items()}
    print("| Function | First request | CPU, ms | Of the bare handler's | Memory, MB |")
    print("|---|---|---|---|---|")
    for name, each in samples.items():
        memory = max(sample.peak_megabytes for sample in each)
        figures = f"{cpu[name] * 1000:.0f} | {cpu[name] / cpu['bare']:.2f} | {memory:.0f}"
        print(f"| {name} | {_FIRST_EVENTS.get(name, 'one GetItem')} | {figures} |")


if __name__ == "__main__":
    main()
