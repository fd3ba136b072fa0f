// Written by thatch setup. Keeps a host's footer up to date.

import type { Run } from "./relay.ts";

/** Puts a line in the footer, or with none clears it. */
export type Show = (line: string | undefined) => void;

/** Shows each new status line of the session, until `signal` aborts or thatch fails. */
export async function followStatus(session: string, run: Run, show: Show, signal: AbortSignal): Promise<void> {
  let line = "";
  try {
    for (;;) {
      const output = await run(["session", "footer", "--json", `--session=${session}`, `--shown=${line}`], signal);
      ({ line } = JSON.parse(output) as { line: string });
      show(line || undefined);
    }
  } catch {
    // A line that nobody keeps up to date would mislead.
    if (!signal.aborted) show(undefined);
  }
}
