// Written by thatch setup. Lets thatch wake this Claude Code between turns, in any permission mode,
// and shows what is armed.

import type { EngineInterface, On } from "claude-code";

import { allowPlainCalls } from "./thatch/permissions.ts";
import { openRelay, type Relay, type State } from "./thatch/relay.ts";

const host: { isInteractive: boolean; state: State; relay?: Relay } = {
  isInteractive: false,
  state: "idle",
};

// Escape in a hook kills each process that descends from the hook's code, even one that starts
// later. So hooks leave their calls to a loop that descends from the session's start.
const errands: (() => void)[] = [];
let announceErrand = (): void => {};

async function runErrands(): Promise<never> {
  for (;;) {
    for (const errand of errands.splice(0)) errand();
    await new Promise<void>((resolve) => (announceErrand = resolve));
  }
}

function outsideHooks(task: () => Promise<void>): Promise<void> {
  return new Promise((resolve) => {
    errands.push(() => resolve(task()));
    announceErrand();
  });
}

async function run($: EngineInterface, args: string[], signal: AbortSignal): Promise<string> {
  const child = $.process.spawn({ argv: ["thatch", ...args] });
  const stop = (): void => void child.return({ code: null, signal: null });
  signal.addEventListener("abort", stop);
  let stdout = "";
  try {
    for await (const { stream, text } of child) if (stream === "stdout") stdout += text;
  } finally {
    signal.removeEventListener("abort", stop);
  }
  if ((await child.result).code !== 0 || signal.aborted) throw new Error("thatch did not finish");
  return stdout;
}

/** It resolves when the turn starts. The person sees all of it: no hook hears its own plugin's prompt. */
async function deliver($: EngineInterface, text: string): Promise<boolean> {
  if (host.state !== "idle") return false;
  const { drop } = await $.prompt.submit({ text });
  // After any other Escape outside a turn, Claude Code itself waits for the person.
  if (drop !== undefined && host.state === "idle") void report($, "aborted");
  return drop === undefined;
}

/** Escape at a permission prompt ends the turn as if it had been answered. */
async function wasInterrupted($: EngineInterface): Promise<boolean> {
  const last = (await $.session.messages()).at(-1);
  return last?.role === "user" && last.text.includes("[Request interrupted by user");
}

async function report($: EngineInterface, state: State): Promise<void> {
  host.state = state;
  if (host.isInteractive) await outsideHooks(() => tell($, state));
}

async function tell($: EngineInterface, state: State): Promise<void> {
  // After /clear the process goes on under another id, with no new start.
  const session = `claude:${await $.session.id()}`;
  const isNew = !host.relay;
  const relay = (host.relay ??= openRelay(
    session,
    (args, signal) => run($, args, signal),
    ({ text }) => deliver($, text),
    (line) => $.ui.status(line),
  ));
  await relay.report(state);
  if (isNew) announceLeftBehind($, relay).catch((): void => {});
}

/** Tells the person at once, and the model with its next turn. */
async function announceLeftBehind($: EngineInterface, relay: Relay): Promise<void> {
  const text = await relay.leftBehind();
  if (!text) return;
  for (const line of text.split("\n")) $.ui.log(line);
  await $.session.append({ message: { type: "user", content: [{ type: "text", text }] } });
}

export const register = (on: On): void => {
  allowPlainCalls(on);
  on("session.start", async ($, event, next) => {
    const started = await next(event);
    host.isInteractive = event.isInteractive;
    void runErrands();
    void report($, "idle");
    return started;
  });
  on("session.end", ($, event, next) => {
    host.relay?.close();
    host.relay = undefined;
    $.ui.status(undefined);
    return next(event);
  });
  on("session.load", async ($, event, next) => {
    // /clear and /resume have ended the last session, and the next may have wake-ups waiting.
    const loaded = await next(event);
    if (!host.relay) void report($, "idle");
    return loaded;
  });
  on("turn.start", async ($, event, next) => {
    if (!event.agentId) await report($, "busy");
    return next(event);
  });
  on("turn.complete", async ($, event, next) => {
    const completed = await next(event);
    if (event.agentId) return completed;
    void report($, event.isAborted || (await wasInterrupted($)) ? "aborted" : "idle");
    return completed;
  });
  on("session.compact", async ($, event, next) => {
    // One that happens inside a turn changes nothing for thatch.
    const before = host.state;
    if (event.agentId || before === "busy") return next(event);
    void report($, "compacting");
    try {
      return await next(event);
    } finally {
      if (host.state === "compacting") void report($, next.signal.aborted ? "aborted" : before);
    }
  });
};
