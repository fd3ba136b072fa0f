// Written by thatch setup. Spares Claude Code's prompt for the calls of thatch that run nothing.

import type { On } from "claude-code";

const CALLS: string[] = [
  "watch create (pr|branch|ci|time|all)",
  "until (pr|ci|time|all)",
  "watch (list|show|wait|cancel)",
  "(inbox|status)",
  "session (show)",
];

// A word in which a shell expands and runs nothing. A leading # would begin a comment.
const WORD: string = /(?!#)(?:[\w@%+=:,./#-]|'[^']*'|"[^"$`\\!]*")+/.source;
const PLAIN_CALL: RegExp = new RegExp(`^thatch (?:${CALLS.join("|")})(?: +${WORD})*(?: 2>&1)?$`);

function isPlainCall(input: unknown): boolean {
  const { command } = input as { command?: unknown };
  return typeof command === "string" && !/\p{Cc}/u.test(command) && PLAIN_CALL.test(command);
}

export function allowPlainCalls(on: On): void {
  on("tool.check", { tool: "Bash" }, async ($, event, next) => {
    const verdict = await next(event);
    // Only the mode's own question is answered. Whatever a rule, a hook or a setting says stands.
    const isByMode = !(verdict.rule ?? verdict.hook ?? verdict.setting ?? verdict.plugin);
    if (verdict.decision !== "ask" || !isByMode || !isPlainCall(event.input)) return verdict;
    const policy = await $.settings.read({ source: "policy" });
    if (policy.allowManagedPermissionRulesOnly) return verdict;
    return { decision: "allow", reason: "this call of thatch runs nothing" };
  });
}
