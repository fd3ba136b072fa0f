// Written by thatch setup. Tells thatch which session of OpenCode 1 is calling, and lets thatch
// wake it between turns.

import type { Hooks, PluginInput } from "@opencode-ai/plugin";

import { runIn } from "./thatch/node.ts";
import { openRelay, type Relay, type State, type WakeUp } from "./thatch/relay.ts";

/** Enough to reach back past a compaction. */
const RECENT = { limit: 8 };

async function server({ client, directory }: PluginInput): Promise<Hooks> {
  const relays = new Map<string, Relay>();
  const reported = new Map<string, State>();
  let handled: Promise<void> = Promise.resolve();

  /** A subagent will be gone when the wake-up comes. */
  async function rootOf(id: string): Promise<string> {
    const parent = relays.has(id) ? undefined : (await client.session.get({ path: { id } })).data?.parentID;
    return parent ? rootOf(parent) : id;
  }

  /** The last answer that is not a compaction's. */
  async function lastAnswer(id: string) {
    const { data } = await client.session.messages({ path: { id }, query: RECENT, throwOnError: true });
    return data
      .flatMap(({ info }) => (info.role === "assistant" && !info.summary ? [info] : []))
      .at(-1);
  }

  async function stateOf(id: string): Promise<State> {
    const { data } = await client.session.status({ throwOnError: true });
    if (data[id] && data[id].type !== "idle") return "busy";
    const answer = await lastAnswer(id);
    // It says idle before it has written how the answer ended.
    if (answer && !answer.time.completed) return "busy";
    // A permission that the person rejects ends the turn on its tool call.
    const wasStopped = answer?.error?.name === "MessageAbortedError" || answer?.finish === "tool-calls";
    return wasStopped ? "aborted" : "idle";
  }

  async function deliver(id: string, { text, summary }: WakeUp): Promise<boolean> {
    const answer = await lastAnswer(id);
    if ((await stateOf(id)) !== "idle") return false;
    // Without them, a session that was planning would wake as the agent that builds.
    const model = answer && { providerID: answer.providerID, modelID: answer.modelID };
    // The person sees only the first part, and the model only the second.
    const parts = [
      { type: "text" as const, text: summary, ignored: true },
      { type: "text" as const, text, synthetic: true },
    ];
    const body = { agent: answer?.mode, model, parts };
    await client.session.promptAsync({ path: { id }, body, throwOnError: true });
    return true;
  }

  async function report(id: string, mayBeIdle: boolean): Promise<void> {
    if ((await rootOf(id)) !== id) return;
    // Delivery looks again, so a guess cannot break into a turn.
    const state = mayBeIdle ? await stateOf(id).catch((): State => "idle") : "busy";
    if (reported.get(id) === state) return;
    reported.set(id, state);
    const relay = relays.get(id) ?? openRelay(`opencode:${id}`, runIn(directory), (wakeUp) => deliver(id, wakeUp));
    relays.set(id, relay);
    await relay.report(state);
  }

  async function end(id: string): Promise<void> {
    await relays.get(id)?.end();
    relays.delete(id);
    reported.delete(id);
  }

  /** One at a time, so that thatch hears of them in order. */
  function inTurn(handle: () => Promise<void>): void {
    handled = handled.then(handle).catch((): void => {});
  }

  return {
    async event({ event }): Promise<void> {
      if (event.type === "session.status") {
        inTurn(() => report(event.properties.sessionID, event.properties.status.type === "idle"));
      } else if (event.type === "message.updated") {
        const { info } = event.properties;
        if (info.role === "assistant" && info.time.completed) inTurn(() => report(info.sessionID, true));
      } else if (event.type === "session.deleted") {
        inTurn(() => end(event.properties.info.id));
      }
    },
    async "shell.env"({ sessionID }, { env }): Promise<void> {
      await handled;
      if (sessionID) env.THATCH_OPENCODE_SESSION = await rootOf(sessionID);
    },
    async dispose(): Promise<void> {
      for (const relay of relays.values()) relay.close();
    },
  };
}

/** OpenCode 2 reads this directory too, and needs nothing. */
function setup(): void {}

export default { id: "thatch", server, setup };
