// Written by thatch setup. Runs thatch for the hosts that have Node's modules.

import { execFile } from "node:child_process";
import { setTimeout as sleep } from "node:timers/promises";
import { promisify } from "node:util";

import type { Run } from "./relay.ts";

/** How often to ask whether a broker runs again, once one was stopped. */
const RECHECK_MS = 2000;

export function runIn(cwd: string): Run {
  const once: Run = async (args, signal) =>
    (await promisify(execFile)("thatch", args, { cwd, signal, maxBuffer: Infinity })).stdout;

  /** Waits until somebody starts a broker. Starting one here would undo `thatch broker stop`. */
  async function nextBroker(signal: AbortSignal): Promise<void> {
    for (;;) {
      await sleep(RECHECK_MS, undefined, { signal, ref: false });
      const status = JSON.parse(await once(["broker", "status", "--json"], signal)) as { running: boolean };
      if (status.running) return;
    }
  }

  // These hosts can be woken only through their relay, so it has to outlast a stop of the broker.
  return async (args: string[], signal: AbortSignal): Promise<string> => {
    for (;;) {
      try {
        return await once(args, signal);
      } catch (error) {
        const wasStopped = (error as { stderr?: string }).stderr?.includes('"broker_stopped"');
        if (!wasStopped || args[1] !== "relay") throw error;
        await nextBroker(signal);
      }
    }
  };
}
