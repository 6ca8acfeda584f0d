"""Claude Code's hooks."""

import os

from turnledger.agents.hooks import HookCall, Payload, SnakeCaseHooks


class ClaudeCodeHooks(SnakeCaseHooks):
    project_file = ".claude/settings.local.json"
    shell_variables = ("CLAUDECODE",)

    def read(self, payload: Payload) -> HookCall:
        call = super().read(payload)
        # The payload's folder follows the agent's `cd`, and the settings do not.
        return call._replace(cwd=os.environ.get("CLAUDE_PROJECT_DIR") or call.cwd)

    def request_id(self, words: dict[str, str]) -> str | None:
        from turnledger.agents.claude_code.prompts import Kind, classify

        # A notice, such as that a background task has ended, runs the hook and starts no turn.
        return words.get("prompt_id") if classify(words.get("prompt", "")) is Kind.PROMPT else None


HOOKS = ClaudeCodeHooks()
