"""Every address of the review page."""

from turnledger.api.endpoints import Endpoint
from turnledger.web import assets

ENDPOINTS = (Endpoint("GET", "/static/{name}", assets.serve),)
