// Written by thatch setup. Lets thatch wake this Pi between turns, and shows what is armed.

import type { ExtensionAPI } from "@earendil-works/pi-coding-agent";
import { type Component, TruncatedText } from "@earendil-works/pi-tui";

import { runIn } from "./thatch/node.ts";
import { openRelay, type Relay, type WakeUp } from "./thatch/relay.ts";

export default function thatch(pi: ExtensionAPI): void {
  let relay: Relay | undefined;
  let isRunning = false;

  // The model reads the whole text, and so does a person who expands it.
  pi.registerMessageRenderer<{ summary: string }>("thatch", ({ details }, options, theme): Component | undefined =>
    details && !options.expanded ? new TruncatedText(theme.fg("accent", details.summary), options.outputPad) : undefined,
  );

  pi.on("session_start", (event, context): void => {
    // The other modes exit after one run.
    if (context.mode !== "tui" && context.mode !== "rpc") return;
    const deliver = async ({ text, summary }: WakeUp): Promise<boolean> => {
      // Pi would take it all the same, and lose it on Escape.
      if (!context.isIdle()) return false;
      const message = { customType: "thatch", content: text, display: true, details: { summary } };
      pi.sendMessage(message, { deliverAs: "followUp", triggerTurn: true });
      return true;
    };
    const show = (line?: string): void => context.ui.setStatus("thatch", line && `thatch: ${line}`);
    const announce = (notice?: string): void => {
      if (notice) pi.sendMessage({ customType: "thatch", content: notice, display: true }, { triggerTurn: false });
    };
    relay = openRelay(`pi:${context.sessionManager.getSessionId()}`, runIn(context.cwd), deliver, show);
    void relay.report("idle");
    // It fails only if the session has ended meanwhile.
    if (event.reason !== "reload") relay.leftBehind().then(announce).catch((): void => {});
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
