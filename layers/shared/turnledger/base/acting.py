"""A request may say that an agent sent it, and then has no more than an agent's powers."""

from msgspec.structs import replace

from turnledger.base.roles import Caller, Role

AGENT_HEADER = "turnledger-agent"

# A reviewer may not write, so it does not become an agent.
_LOWERED: dict[Role, Role] = {"owner": "agent", "reviewer": "reader"}


def as_agent(caller: Caller) -> Caller:
    return replace(caller, role=_LOWERED.get(caller.role, caller.role), makes_own_tokens=False)
