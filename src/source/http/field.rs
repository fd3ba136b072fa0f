//! A value that a JSON body must have, as `--field PATH=VALUE` gives it.

use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::base::quote;
use crate::{Code, Error, Result};

/// A dotted path of keys and array indexes, and the value that is wanted there.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub struct Field {
    path: String,
    value: String,
}

impl Field {
    /// Whether `body` has the value. It may be the text of a string, or any value written as JSON.
    pub(super) fn holds_in(&self, body: &Value) -> bool {
        let Some(found) = find(body, &self.path) else { return false };
        let as_json = serde_json::from_str::<Value>(&self.value).ok();
        // 1 and 1.0 are the same number, but two long whole numbers can be the same float.
        let is_same_float = |wanted: &Value| {
            (found.is_f64() || wanted.is_f64()) && found.as_f64() == wanted.as_f64()
        };
        found.as_str() == Some(&self.value)
            || as_json.is_some_and(|wanted| *found == wanted || is_same_float(&wanted))
    }

    /// Whether no body could have both values.
    pub(super) fn contradicts(&self, other: &Self) -> bool {
        self.path == other.path && self.value != other.value
    }
}

/// Follows a dotted path. A key may have dots of its own, as `app.kubernetes.io/name` does.
fn find<'a>(value: &'a Value, path: &str) -> Option<&'a Value> {
    let child = |key: &str| value.get(key).or_else(|| value.get(key.parse::<usize>().ok()?));
    let mut dots = path.match_indices('.');
    child(path).or_else(|| dots.find_map(|(dot, _)| find(child(&path[..dot])?, &path[dot + 1..])))
}

impl FromStr for Field {
    type Err = Error;

    /// Reads `PATH=VALUE`, also with the path as jq or JSONPath write it.
    fn from_str(text: &str) -> Result<Self> {
        let refuse = |cause: &str| {
            Error::new(Code::Usage, format!("the field {} {cause}", quote::name(text)))
                .hint("write it as PATH=VALUE, such as status=UP or checks.0.ok=true")
        };
        let (path, value) = text.split_once('=').ok_or_else(|| refuse("has no ="))?;
        let path = path.replace('[', ".").replace(']', "");
        let parts =
            path.split('.').map(str::trim).skip_while(|&part| part.is_empty() || part == "$");
        let (path, value) = (parts.collect::<Vec<_>>().join("."), value.trim());
        if path.ends_with(['!', '<', '>']) || value.starts_with('=') {
            return Err(refuse("is a comparison, and only = is known"));
        }
        if path.split('.').any(str::is_empty) {
            return Err(refuse("has an empty part in its path"));
        }
        // The variable that was to hold it may be unset.
        if value.is_empty() {
            return Err(refuse(r#"has no value; an empty string is written """#));
        }
        Ok(Self { path, value: value.to_owned() })
    }
}

impl TryFrom<String> for Field {
    type Error = Error;

    fn try_from(text: String) -> Result<Self> {
        text.parse()
    }
}

impl From<Field> for String {
    fn from(Field { path, value }: Field) -> Self {
        format!("{path}={value}")
    }
}

impl fmt::Display for Field {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&quote::name(&String::from(self.clone())))
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn a_field_is_found_by_keys_and_indexes_and_compared_as_text_or_json() {
        let body = json!({
            "status": "UP", "a.b": {"c": 1.0}, "checks": [{"ok": true}], "version": "1.10",
            "none": null, "empty": "", "id": 9_007_199_254_740_993_u64,
        });
        let holds = |text: &str| text.parse::<Field>().unwrap().holds_in(&body);
        for text in [
            "status=UP",
            " .status = \"UP\"",
            "a.b.c=1",
            "$.checks[0].ok=true",
            "version=1.10",
            "none=null",
            "empty=\"\"",
        ] {
            assert!(holds(text), "{text}");
        }
        for text in [
            "status=up",
            "checks.1.ok=true",
            "version=1.1",
            "missing=null",
            "status.0=U",
            "id=9007199254740992",
            "a.b.c=x",
        ] {
            assert!(!holds(text), "{text}");
        }
    }

    #[test]
    fn a_field_that_makes_no_sense_is_refused() {
        for text in ["status", "=UP", "a..b=1", "status=", "status!=DOWN", "status==UP", "count>=1"]
        {
            assert_eq!(text.parse::<Field>().unwrap_err().code, Code::Usage, "{text}");
        }
    }
}
