// Written by thatch setup. Shows what is armed beside the prompt of OpenCode's window.

/** @jsxImportSource @opentui/solid */

import type { TuiPluginApi } from "@opencode-ai/plugin/tui";
import type { JSX } from "@opentui/solid";
import { createEffect, createSignal, onCleanup } from "solid-js";

import { followStatus } from "./footer.ts";
import { runIn } from "./node.ts";

/** The part of OpenCode 2's interface that is used here. */
interface Context {
  ui: { slot(claim: { append: "prompt.footer.status"; render(input: { sessionID?: string }): JSX.Element }): void };
}

function Footer(props: { session?: string }): JSX.Element {
  const [line, setLine] = createSignal<string>();
  createEffect((): void => {
    const closing = new AbortController();
    onCleanup((): void => closing.abort());
    setLine(undefined);
    if (props.session) void followStatus(`opencode:${props.session}`, runIn("/"), setLine, closing.signal);
  });
  return <text fg="gray" wrapMode="none">{line() ? `thatch: ${line()}` : ""}</text>;
}

/** OpenCode 1 calls this, once `tui.json` names this file. */
async function tui({ slots }: TuiPluginApi): Promise<void> {
  slots.register({ slots: { session_prompt_right: (_, props) => <Footer session={props.session_id} /> } });
}

/** OpenCode 2 finds this file by itself, and calls this. */
function setup({ ui }: Context): void {
  ui.slot({ append: "prompt.footer.status", render: (input) => <Footer session={input.sessionID} /> });
}

export default { id: "thatch-footer", tui, setup };
