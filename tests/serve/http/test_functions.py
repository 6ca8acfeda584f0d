from turnledger.serve.http.functions import endpoints, endpoints_in, modules_for

ROUTES = [(endpoint.method, endpoint.path) for endpoint in endpoints()]


def test_a_command_finds_every_route_among_the_modules_that_it_imports():
    def is_found(route):
        return route in [(each.method, each.path) for each in endpoints_in(modules_for(*route))]

    assert [route for route in ROUTES if not is_found(route)] == []
