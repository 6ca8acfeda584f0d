"""What agents are told about the ledger: at each turn, and in CLAUDE.md or AGENTS.md."""

GUIDANCE = """\
When you choose between real alternatives, or put work off, call konui_create_decision with the
turn context's ids, category (design or deferred), type (such as design:storage), title,
chosen {value, label}, alternatives and rationale. To change a decision, pass its id as supersedes.
Commits, test runs and deploys are recorded for you."""

SNIPPET = f"""\
## Recording decisions

{GUIDANCE}
If the prompt has no turn context, get one from konui_turn_context.
"""
"""For CLAUDE.md or AGENTS.md."""
