"""Requests made from the OpenAPI description get no 500, and no reply that breaks it.

TURNLEDGER_FUZZ_EXAMPLES sets how many are made for each operation.
"""

import os

import pytest
import schemathesis
from hypothesis import given, settings
from hypothesis import strategies as st
from openapi_spec_validator import OpenAPIV31SpecValidator
from schemathesis import GenerationMode
from schemathesis.specs.openapi import checks

from tests.hardening.routes import API, each
from turnledger.serve.http.gateway import body_of, event_for
from turnledger.serve.http.openapi import description

EXAMPLES = int(os.environ.get("TURNLEDGER_FUZZ_EXAMPLES", "8"))
CHECKS = [
    schemathesis.checks.not_a_server_error,
    checks.status_code_conformance,
    checks.content_type_conformance,
    checks.response_schema_conformance,
]
DESCRIBED = [
    call for call in API if call.method.lower() in description()["paths"].get(call.path, ())
]
ONE_OF_EACH = list({call.route: call for call in DESCRIBED}.values())


@pytest.fixture(scope="module")
def schema():
    return schemathesis.openapi.from_dict(description())


def as_wsgi(client):
    """The handler as an application that schemathesis can call without a socket."""

    def application(environ, start_response):
        path = environ["PATH_INFO"].encode("latin-1").decode(errors="replace")
        headers = {"authorization": f"Bearer {client.token}"}
        method, query, body = (
            environ[name] for name in ("REQUEST_METHOD", "QUERY_STRING", "wsgi.input")
        )
        reply = client.app(event_for(method, path, query, headers, body.read()))
        if reply["statusCode"] == 500:
            raise client.log[-1].fault
        start_response(f"{reply['statusCode']} -", list(reply["headers"].items()))
        return [body_of(reply)]

    return application


def test_the_description_is_valid_openapi_3_1(ledger):
    OpenAPIV31SpecValidator(ledger.clients["nobody"].get("/openapi.json")).validate()


def test_no_schema_is_named_after_a_module(ledger):
    names = ledger.clients["nobody"].get("/openapi.json")["components"]["schemas"]
    assert [name for name in names if "turnledger" in name] == []


@pytest.mark.parametrize(**each(ONE_OF_EACH))
def test_generated_requests_get_replies_that_are_described(ledger, schema, call, monkeypatch):
    monkeypatch.setattr("turnledger.features.files.operations.CALLS_PER_SECOND", 10**6)
    call, operation = call.on(ledger), schema[call.path][call.method]
    application = as_wsgi(ledger.caller_of(call))
    cases = st.one_of(operation.as_strategy(generation_mode=mode) for mode in GenerationMode)

    @given(cases, st.data())
    @settings(max_examples=EXAMPLES)
    def check(case, data):
        # Ids made at random name nothing, so most requests take some arguments from a sound one.
        if data.draw(st.integers(0, 3)) < 3:
            case.path_parameters = call.path_arguments()
            case.query = _mixed(data, case.query, call.query())
            case.body = _mixed(data, case.body, call.body) if call.body else case.body
        case.validate_response(case.call(app=application), checks=CHECKS)

    check()


def _mixed(data, generated, sound):
    if not isinstance(generated, dict):
        return generated
    return {name: value for name, value in generated.items() if data.draw(st.booleans())} | {
        name: value
        for name, value in sound.items()
        if name not in generated or data.draw(st.booleans())
    }


@pytest.mark.parametrize(**each([call for call in DESCRIBED if call.route.startswith("GET /api")]))
def test_a_reply_that_is_cut_is_still_as_described(wordy_ledger, schema, call):
    application, operation = as_wsgi(wordy_ledger.owner), schema[call.path][call.method]
    for budget in (2_000, 5_000, 24_000, 1_000_000):
        query = wordy_ledger.query_of(call) | {"maxBytes": budget}
        case = operation.Case(path_parameters=call.path_arguments(), query=query)
        case.validate_response(response := case.call(app=application), checks=CHECKS)
        assert response.status_code == 200
