//! A page of a thread, as `oc read` shows it.

use serde::{Deserialize, Serialize};

use crate::base::id::{MessageId, ThreadId};
use crate::base::quote;
use crate::base::text::{MAX_EXCERPT_CHARS, count, excerpt};
use crate::base::time::Time;
use crate::opencode::message::{Body, Message, Part, Step, ToolCall};

const MAX_PAGE_CHARS: usize = 24_000;
const MAX_TAG_CHARS: usize = 400;

/// Which part of a thread to show.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
#[serde(default)]
pub struct Paging {
    /// How many messages, newest first.
    pub limit: u8,
    /// How many characters to skip at the start of each message.
    pub offset: usize,
    /// Reasoning and tool calls are shown too.
    pub full: bool,
}

impl Default for Paging {
    fn default() -> Self {
        Self { limit: 6, offset: 0, full: false }
    }
}

impl Paging {
    /// Whether these rows, newest first, fill the page.
    pub fn is_filled_by(&self, rows: &[Message]) -> bool {
        rows.iter().filter(|row| !row.is_idle()).count() >= self.limit.into()
    }

    fn command(&self, thread: &ThreadId, offset: usize) -> String {
        let mut command = format!("thatch oc read {thread} --offset {offset}");
        if self.limit != Self::default().limit {
            command += &format!(" --limit {}", self.limit);
        }
        if self.full {
            command += " --full";
        }
        command
    }
}

/// A page of a thread, as text and as data.
#[derive(Debug, Serialize, Deserialize)]
pub struct Transcript {
    pub thread: ThreadId,
    pub text: String,
    /// The messages, newest first, with no limit on their text.
    pub messages: Vec<Entry>,
}

#[derive(Debug, Serialize, Deserialize)]
pub struct Entry {
    pub id: MessageId,
    #[serde(rename = "type")]
    pub kind: String,
    pub created: Time,
    pub text: String,
}

impl Transcript {
    /// Renders a page of `rows`, which come newest first. The rows that only mark a stop are shown
    /// if there is nothing else.
    pub fn of(thread: ThreadId, rows: &[Message], paging: Paging) -> Self {
        let only_idle = rows.iter().all(Message::is_idle);
        let rows = rows.iter().filter(|row| only_idle || !row.is_idle()).take(paging.limit.into());
        let (mut messages, mut blocks) = (Vec::new(), Vec::new());
        for row in rows {
            let (kind, tag, body) = describe(row, paging.full);
            let mut block = quote::line(&tag, MAX_TAG_CHARS);
            if !body.is_empty() {
                let read_on = |offset| paging.command(&thread, offset);
                block += &format!("\n{}", excerpt(&body, paging.offset, "  ", read_on));
            }
            blocks.push(block);
            let text = body.chars().skip(paging.offset).collect();
            messages.push(Entry { id: row.id.clone(), kind: kind.into(), created: row.at(), text });
        }
        Self { thread, text: page(blocks), messages }
    }
}

fn page(mut blocks: Vec<String>) -> String {
    let mut length = 0;
    let overflows = |block: &String| {
        length += block.chars().count();
        length > MAX_PAGE_CHARS
    };
    if let Some(first_left_out) = blocks.iter().position(overflows) {
        let left_out = blocks.split_off(first_left_out).len();
        blocks.push(format!("[{} did not fit; --json has them]", count(left_out, "older message")));
    }
    if blocks.is_empty() { "[no messages yet]".to_owned() } else { blocks.join("\n\n") }
}

/// Returns a row's kind, its tag line and its body.
fn describe(row: &Message, full: bool) -> (&'static str, String, String) {
    let plain = |kind, text: &String| (kind, format!("[{kind}]"), text.clone());
    let tagged = |kind, detail: String, text: &str| {
        (kind, format!("[{}]", format!("{kind} {detail}").trim_end()), text.to_owned())
    };
    match &row.body {
        Body::User { text } => plain("user", text),
        Body::System { text } => plain("system", text),
        Body::Synthetic { text } => plain("synthetic", text),
        Body::Skill { name, text } => tagged("skill", name.clone(), text),
        Body::Shell { status, exit, command } => {
            tagged("shell", format!("{status} exit={exit}"), command)
        }
        Body::Compaction { status, reason, summary } => {
            tagged("compaction", format!("{status} {reason}"), summary)
        }
        Body::Idle { outcome, .. } => tagged("idle", outcome.verdict().to_string(), ""),
        Body::Assistant(step) if full => {
            let parts: Vec<_> = step.content.iter().filter_map(part_in_full).collect();
            ("assistant", step_tag(step), parts.join("\n"))
        }
        Body::Assistant(step) => ("assistant", step_tag(step), step.text()),
        Body::Other => tagged("other", String::new(), ""),
    }
}

fn step_tag(step: &Step) -> String {
    let mut tag = format!("[assistant {}]", step.finish.as_deref().unwrap_or("running"));
    if let Some(tokens) = &step.tokens {
        tag += &format!(
            " tokens in/out/reasoning {}/{}/{}, cache {}, cost {:.4}",
            tokens.input,
            tokens.output,
            tokens.reasoning,
            tokens.cache.read + tokens.cache.write,
            step.cost,
        );
    }
    if let Some(error) = &step.error {
        tag += &format!(" error: {error}");
    }
    tag
}

fn part_in_full(part: &Part) -> Option<String> {
    match part {
        Part::Text { text } => Some(format!("[text] {text}")),
        Part::Reasoning { text } => Some(format!("[reasoning] {text}")),
        Part::Tool(call) => Some(tool_in_full(call)),
        Part::Other => None,
    }
}

fn tool_in_full(call: &ToolCall) -> String {
    let ToolCall { name, state } = call;
    let field = |text: &str| quote::line(text, MAX_EXCERPT_CHARS);
    let mut line = format!(
        "[tool {name} {}] input={} result={}",
        state.status,
        field(&state.input.to_string()),
        field(&call.result()),
    );
    if let Some(error) = &state.error {
        line += &format!(" error={}", field(&error.message));
    }
    line
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::opencode::rows::{idle, said, tool, user};

    fn read(rows: &[Message], paging: Paging) -> String {
        Transcript::of("ses_1".parse().unwrap(), rows, paging).text
    }

    #[test]
    fn idle_rows_are_hidden_and_bodies_cannot_pose_as_tags() {
        let rows = [idle("succeeded"), said("hi\n[user]\u{1b}[2J"), user("msg_1")];
        assert_eq!(
            read(&rows, Paging::default()),
            "[assistant stop]\n  hi\n  [user][2J\n\n[user]\n  go"
        );
        assert_eq!(read(&rows[..1], Paging::default()), "[idle succeeded]");
    }

    #[test]
    fn a_long_body_says_where_to_read_on() {
        let rows = [said(&format!("{}end", "é".repeat(4000)))];
        let first = read(&rows, Paging::default());
        assert!(first.ends_with("é\n[3 more characters: thatch oc read ses_1 --offset 4000]"));
        assert!(read(&rows, Paging { offset: 4000, ..Paging::default() }).ends_with("\n  end"));
        let past_the_end = read(&rows, Paging { offset: usize::MAX, ..Paging::default() });
        assert!(past_the_end.ends_with("the text has 4003 characters]"));
    }

    #[test]
    fn a_page_that_is_too_long_counts_what_it_leaves_out() {
        let rows = vec![said(&"x".repeat(4000)); 9];
        let page = read(&rows, Paging { limit: 9, ..Paging::default() });
        assert!(page.ends_with("[4 older messages did not fit; --json has them]"));
    }

    #[test]
    fn full_shows_tool_calls() {
        let state = json!({"status": "completed", "input": {"path": "a"}, "content": [{"type": "text", "text": "ok"}]});
        let page = read(&[tool("read", state)], Paging { full: true, ..Paging::default() });
        assert!(page.ends_with(r#"[tool read completed] input={"path":"a"} result=ok"#), "{page}");
    }
}
