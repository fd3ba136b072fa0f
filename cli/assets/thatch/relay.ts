// Written by thatch setup. What the extensions share: they report state and pass text, and
// thatch decides the rest.

import { followStatus, type Show } from "./footer.ts";

export type State = "idle" | "busy" | "compacting" | "aborted";

/** Runs thatch, and gives its stdout. It rejects unless thatch exits 0. */
export type Run = (args: string[], signal: AbortSignal) => Promise<string>;

/** Starts a turn with the wake-up. False if the host is not free after all. */
export type Deliver = (wakeUp: WakeUp) => Promise<boolean>;

export interface WakeUp {
  id: string;
  /** What the model is to read. */
  text: string;
  /** One line for the person. */
  summary: string;
}

export interface Relay {
  /** Resolves once thatch has heard it. */
  report(state: State): Promise<void>;
  /** Gives the notice of what closed conversations have left in this project, if there is one. */
  leftBehind(): Promise<string | undefined>;
  /** The session has been deleted. */
  end(): Promise<void>;
  close(): void;
}

export function openRelay(session: string, run: Run, deliver: Deliver, show?: Show): Relay {
  const closing = new AbortController();
  let reported: Promise<void> = Promise.resolve();
  let isListening = false;
  let isFollowing = false;
  let taken: string[] = [];

  const call = (...args: string[]): Promise<string> =>
    run(["session", ...args, "--json", `--session=${session}`], closing.signal);
  // Without thatch the host carries on, and a receipt tells the agent that it will not be woken.
  const ignore = (): void => {};

  async function listen(): Promise<void> {
    isListening = true;
    try {
      while (!closing.signal.aborted) {
        const wakeUp = JSON.parse(await call("relay", ...taken)) as WakeUp;
        taken = (await deliver(wakeUp).catch(() => false)) ? ["--taken", wakeUp.id] : [];
        await reported;
      }
    } finally {
      isListening = false;
    }
  }

  async function follow(): Promise<void> {
    isFollowing = true;
    if (show) await followStatus(session, run, show, closing.signal);
    isFollowing = false;
  }

  return {
    report(state: State): Promise<void> {
      const tell = async (): Promise<void> => {
        // A lost `idle` would leave the gate shut.
        await call("state", state).catch(() => call("state", state));
        if (!isListening) void listen().catch(ignore);
        if (!isFollowing) void follow().catch(ignore);
      };
      return (reported = reported.then(tell).catch(ignore));
    },
    async leftBehind(): Promise<string | undefined> {
      await reported;
      const listing = await run([`--session=${session}`, "watch", "list", "--json"], closing.signal).catch(() => "{}");
      return (JSON.parse(listing) as { left_behind?: string }).left_behind;
    },
    end: (): Promise<void> => call("end").then(ignore, ignore).then(() => closing.abort()),
    close: (): void => closing.abort(),
  };
}
