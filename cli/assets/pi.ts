// Written by thatch setup. Lets thatch wake this Pi between turns.

import type { ExtensionAPI } from "@earendil-works/pi-coding-agent";

import { runIn } from "./thatch/node.ts";
import { openRelay, type Relay } from "./thatch/relay.ts";

export default function thatch(pi: ExtensionAPI): void {
  let relay: Relay | undefined;
  let isRunning = false;

  pi.on("session_start", (_event, context): void => {
    // The other modes exit after one run.
    if (context.mode !== "tui" && context.mode !== "rpc") return;
    const deliver = async (content: string): Promise<boolean> => {
      // Pi would take it all the same, and lose it on Escape.
      if (!context.isIdle()) return false;
      const message = { customType: "thatch", content, display: true };
      pi.sendMessage(message, { deliverAs: "followUp", triggerTurn: true });
      return true;
    };
    relay = openRelay(`pi:${context.sessionManager.getSessionId()}`, runIn(context.cwd), deliver);
    void relay.report("idle");
  });
  pi.on("session_shutdown", (): void => relay?.close());

  pi.on("agent_start", async (): Promise<void> => {
    isRunning = true;
    await relay?.report("busy");
  });
  pi.on("agent_settled", (event): void => {
    isRunning = false;
    void relay?.report(event.aborted ? "aborted" : "idle");
  });

  const afterCompaction = (): void => void relay?.report(isRunning ? "busy" : "idle");
  pi.on("session_before_compact", (): void => void relay?.report("compacting"));
  pi.on("session_compact", afterCompaction);
  pi.on("session_compact_failed", afterCompaction);
}
