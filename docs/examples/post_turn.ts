// Post a finished turn. Usage: npx tsx post_turn.ts turn.json
import { readFileSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { gzipSync } from "node:zlib";

const PASSING = [429, 502, 503, 504];
const turn = JSON.parse(readFileSync(process.argv[2], "utf8"));

for (let attempt = 1; ; attempt++) {
  const reply = await fetch(`${process.env.TURNLEDGER_URL}/api/gv/turns`, {
    method: "POST",
    headers: {
      Authorization: `Bearer ${process.env.TURNLEDGER_TOKEN}`,
      "Content-Type": "application/gzip",
    },
    body: gzipSync(JSON.stringify({ turn })),
    signal: AbortSignal.timeout(35_000),
  }).catch(() => undefined);
  if (reply?.ok) {
    console.log(await reply.text());
    break;
  }
  if (attempt === 4 || (reply && !PASSING.includes(reply.status))) {
    throw new Error(reply ? await reply.text() : "Turnledger did not answer.");
  }
  await sleep(1000 * Number(reply?.headers.get("Retry-After") ?? attempt));
}
