"""The handlers that functions/ names. Their imports wait until the collector is off."""

import gc
import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any

from turnledger.base.garbage import collect_rarely

if TYPE_CHECKING:
    from turnledger.base.settings import Settings
    from turnledger.base.storage.interface import Store

Handler = Callable[[dict[str, Any], Any], Any]


@contextmanager
def _starting() -> Iterator[None]:
    """What a start makes lives as long as the process, so looking for garbage in it is waste."""
    gc.disable()
    try:
        yield
    finally:
        gc.freeze()
        collect_rarely()
        gc.enable()


@_starting()
def http_handler(function: str) -> Handler:
    """Serve the routes that serve/http/functions.py gives to one function."""
    from turnledger.serve.http.app import App
    from turnledger.serve.http.functions import endpoints
    from turnledger.serve.http.logs import request_log

    app = App(endpoints(function), *_configured(), request_log())
    # A timer's event only keeps a function in the VPC from going inactive.
    return lambda event, context: app(event, context) if "requestContext" in event else None


@_starting()
def indexer_handler() -> Handler:
    """Do the queued work. The event is only a signal that there may be some."""
    from turnledger.serve.aws_lambda.background import run_background

    store, settings = _configured()
    return lambda _, context: run_background(
        store, settings, context.get_remaining_time_in_millis() / 1000
    )


def _configured() -> "tuple[Store, Settings]":
    from msgspec.structs import replace

    from turnledger.base.settings import Settings
    from turnledger.base.sign_on_settings import SignOn
    from turnledger.base.storage.aws import AwsStore

    store = AwsStore(os.environ["TURNLEDGER_TABLE"], os.environ["TURNLEDGER_BUCKET"])
    sign_on = SignOn.from_environment(os.environ)
    return store, replace(Settings.from_environment(os.environ), sign_on=sign_on)
