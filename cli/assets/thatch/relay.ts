// Written by thatch setup. What the extensions share: they report state and pass text, and
// thatch decides the rest.

export type State = "idle" | "busy" | "compacting" | "aborted";

/** Runs thatch, and gives its stdout. It rejects unless thatch exits 0. */
export type Run = (args: string[], signal: AbortSignal) => Promise<string>;

/** Starts a turn with the text. False if the host is not free after all. */
export type Deliver = (text: string) => Promise<boolean>;

interface WakeUp {
  id: string;
  text: string;
}

export interface Relay {
  /** Resolves once thatch has heard it. */
  report(state: State): Promise<void>;
  /** The session has been deleted. */
  end(): Promise<void>;
  close(): void;
}

export function openRelay(session: string, run: Run, deliver: Deliver): Relay {
  const closing = new AbortController();
  let reported: Promise<void> = Promise.resolve();
  let isListening = false;
  let taken: string[] = [];

  const call = (...args: string[]): Promise<string> =>
    run(["session", ...args, "--json", `--session=${session}`], closing.signal);
  // Without thatch the host carries on, and a receipt tells the agent that it will not be woken.
  const ignore = (): void => {};

  async function listen(): Promise<void> {
    isListening = true;
    try {
      while (!closing.signal.aborted) {
        const { id, text } = JSON.parse(await call("relay", ...taken)) as WakeUp;
        taken = (await deliver(text).catch(() => false)) ? ["--taken", id] : [];
        await reported;
      }
    } finally {
      isListening = false;
    }
  }

  return {
    report(state: State): Promise<void> {
      const tell = async (): Promise<void> => {
        // A lost `idle` would leave the gate shut.
        await call("state", state).catch(() => call("state", state));
        if (!isListening) void listen().catch(ignore);
      };
      return (reported = reported.then(tell).catch(ignore));
    },
    end: (): Promise<void> => call("end").then(ignore, ignore).then(() => closing.abort()),
    close: (): void => closing.abort(),
  };
}
