// Written by thatch setup. Runs thatch for the hosts that have Node's modules.

import { execFile } from "node:child_process";
import { promisify } from "node:util";

import type { Run } from "./relay.ts";

export function runIn(cwd: string): Run {
  return async (args: string[], signal: AbortSignal): Promise<string> =>
    (await promisify(execFile)("thatch", args, { cwd, signal, maxBuffer: Infinity })).stdout;
}
