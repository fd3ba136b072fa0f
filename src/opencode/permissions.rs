//! A thread's permission rules. thatch passes the user's on as they are.

use serde_json::{Value, json};

/// Returns `rules` with two more at the end, which deny every edit and every shell command.
pub(crate) fn read_only(rules: Option<&Value>) -> Value {
    let rules = rules.and_then(Value::as_array).into_iter().flatten().cloned();
    let deny = |action| json!({"action": action, "resource": "*", "effect": "deny"});
    rules.chain(["edit", "shell"].map(deny)).collect()
}
