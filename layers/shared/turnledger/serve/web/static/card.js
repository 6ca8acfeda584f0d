// The page's side of a card. It holds the session token, which the card never sees.
// This loads before the frame, so that no early message is missed.
(() => {
  "use strict";

  const TOOLS = ["read", "glob", "grep"];
  const LINK_SCHEMES = ["http:", "https:", "mailto:"];
  const MOST_WAITING = 100;
  const LEAST_HEIGHT = 80;
  const MOST_HEIGHT = 6000;
  // The SDK gives a call up after 30 seconds, so a card that has waited that long starts again.
  const PATIENCE_MS = 25000;
  // The card chooses when the question appears, and could time it to catch a click meant for itself.
  const ARMING_MS = 700;
  // Whether this browser enforces Connection-Allowlist, which no script can ask it directly.
  const SEALED = Number(navigator.userAgent.match(/Chrome\/(\d+)/)?.[1]) >= 152;
  const UNSEALED =
    "File access is off, as this browser cannot stop a card from sending out what it reads. Use Chrome or Edge 152 or later.";

  const part = (name) => document.querySelector(`[data-card="${name}"]`);
  const refusal = (code, error) => ({ success: false, code, error });

  let access = "unasked";
  let token = null;
  let waiting = [];
  let askedAt = 0;
  let arming = 0;
  let hasRead = false;

  window.addEventListener("message", ({ source, data }) => {
    const frame = part("frame");
    if (!frame || source !== frame.contentWindow || data?.kontask !== 1) return;
    if (Number.isFinite(data.height)) {
      frame.style.height = `${Math.min(Math.max(data.height, LEAST_HEIGHT), MOST_HEIGHT)}px`;
    } else if (typeof data.link === "string") {
      offer(data.link);
    } else if (access === "unasked" && part("allow")) {
      hold(data);
    } else {
      serve(data);
    }
  });

  function hold(call) {
    if (waiting.length >= MOST_WAITING) return reply(call, refusal("rate_limited", "Too many calls are waiting."));
    if (waiting.push(call) > 1) return;
    askedAt = Date.now();
    const subject = call.args?.pattern ?? call.args?.path;
    part("asked").textContent = `${call.tool} ${subject}`.slice(0, 200);
    // The page has the caution only where the operator lets a viewer take the risk.
    if (part("caution")) part("caution").hidden = SEALED;
    else if (!SEALED) return settle("refused", UNSEALED);
    part("question").hidden = false;
    setTimeout(() => (part("allow").disabled = false), ARMING_MS);
  }

  // An address can carry what the card has read, so after that no single click may open one.
  function offer(link) {
    const address = URL.canParse(link, location.origin) ? new URL(link, location.origin) : null;
    const isWeb = LINK_SCHEMES.includes(address?.protocol);
    const opens = isWeb && !hasRead;
    clearTimeout(arming);
    part("open").removeAttribute("href");
    if (opens) arming = setTimeout(() => (part("open").href = address.href), ARMING_MS);
    part("open").hidden = !opens;
    part("address").textContent = address?.href ?? link;
    part("closed").hidden = isWeb;
    part("leak").hidden = !(isWeb && hasRead);
    part("link").hidden = false;
  }

  async function serve(call) {
    reply(call, await outcome(call));
  }

  function reply({ id }, body) {
    // A sandboxed frame has no origin to name.
    part("frame").contentWindow.postMessage({ kontask: 1, id, reply: body }, "*");
  }

  async function outcome({ tool, args }) {
    if (!TOOLS.includes(tool)) return refusal("invalid", `The tools are ${TOOLS.join(", ")}.`);
    if (part("no-workspace")) return refusal("not_found", part("no-workspace").textContent);
    if (!token) return refusal("forbidden", "The viewer has not allowed this card to read files.");
    try {
      const response = await fetch(`/api/tools/${tool}`, {
        method: "POST",
        headers: { Authorization: `Bearer ${token}`, "Content-Type": "application/json" },
        body: JSON.stringify(args),
        credentials: "omit",
      });
      if (response.status === 401) settle("refused", "File access has expired. Reload the page to allow it again.");
      return await response.json();
    } catch {
      return refusal("unavailable", "Turnledger did not answer; try again.");
    }
  }

  async function allow(address) {
    const issued = await fetch(address, { method: "POST" }).then((response) => response.json()).catch(() => ({}));
    if (!issued.token) return settle("refused", "File access could not be started. Reload the page.");
    token = issued.token;
    hasRead = true;
    if (Date.now() - askedAt > PATIENCE_MS) {
      waiting = [];
      part("frame").src += "";
    }
    settle("allowed", "File access is on until you leave this page. Every call is audited.");
  }

  function settle(state, text) {
    access = state;
    if (state !== "allowed") token = null;
    part("question").hidden = true;
    part("state").textContent = text;
    waiting.splice(0).forEach(serve);
  }

  document.addEventListener("click", ({ target }) => {
    if (target === part("allow")) allow(target.dataset.address);
    if (target === part("refuse")) settle("refused", "File access was refused.");
    if (target === part("dismiss") || (target === part("open") && target.href)) part("link").hidden = true;
  });
})();
