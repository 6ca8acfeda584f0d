"""What reading costs an agent, in gpt2 tokens: briefs, default summaries, and the MCP tool list."""

import json
import statistics

from benchmarks.harness import count_tokens, real_turns, scratch_ledger, verdict

BRIEF_MEDIAN, BRIEF_MOST = 250, 500


def main() -> None:
    with scratch_ledger() as ledger:
        turns = list(real_turns())
        for turn in turns:
            ledger.post_turn(turn)
        own = [turn for turn in turns if "parentTurnId" not in turn]
        long = [turn for turn in own if len(turn["workingHistory"]) >= 100]
        for label, group in (("all turns", own), ("turns of 100 events or more", long)):
            replies = (ledger.send("GET", f"/api/gv/turns/{turn['id']}") for turn in group)
            counts = [count_tokens(reply.decode()) for reply in replies]
            whole = statistics.median(count_tokens(json.dumps(turn)) for turn in group)
            print(
                f"Summaries of {len(group)} {label}: median {statistics.median(counts):.0f}, "
                f"most {max(counts)}; in full, median {whole:.0f}"
            )
            paths = (f"/api/gv/turns/{turn['id']}" for turn in group)
            briefs = [
                count_tokens(ledger.send("GET", path, mode="brief").decode()) for path in paths
            ]
            median, most = statistics.median(briefs), max(briefs)
            holds = verdict(median <= BRIEF_MEDIAN and most <= BRIEF_MOST)
            target = f": the target {holds}" if group is long else ""
            print(f"Their briefs: median {median:.0f}, most {most}{target}")
        listing = ledger.send("POST", "/mcp", {"jsonrpc": "2.0", "id": 1, "method": "tools/list"})
        tools = json.loads(listing)["result"]["tools"]
        print(f"List of {len(tools)} MCP tools: {count_tokens(listing.decode())}")


if __name__ == "__main__":
    main()
