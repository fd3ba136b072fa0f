//! Finding a field that this build would pass over. Its sender relies on it, so the request must
//! not be carried out without it.

use serde_json::Value;

use super::request::{Call, Request};
use crate::base::quote;
use crate::{Code, Error, Result};

/// Fails if `line` holds something that `call`, which was read from it, does not.
pub fn check(line: &str, call: &Call) -> Result<()> {
    if matches!(call.request, Request::Hello { .. } | Request::Shutdown { .. }) {
        return Ok(());
    }
    let sent = serde_json::from_str(line).unwrap_or_default();
    let Some(name) = first_missing(&sent, &serde_json::json!(call)) else { return Ok(()) };
    let message = format!("this broker does not know the field {}", quote::name(name));
    Err(Error::new(Code::BadRequest, message)
        .hint("check its spelling; if it is newer than the broker, run thatch broker stop first"))
}

fn first_missing<'a>(sent: &'a Value, understood: &Value) -> Option<&'a str> {
    match (sent, understood) {
        (Value::Object(sent), Value::Object(understood)) => {
            sent.iter().find_map(|(name, value)| match understood.get(name) {
                Some(understood) => first_missing(value, understood),
                None => (!is_blank(value)).then_some(name.as_str()),
            })
        }
        (Value::Array(sent), Value::Array(understood)) => sent
            .iter()
            .zip(understood)
            .find_map(|(sent, understood)| first_missing(sent, understood)),
        _ => None,
    }
}

/// Whether the value asks for nothing. Such a one is not written out even where it is understood.
fn is_blank(value: &Value) -> bool {
    matches!(value, Value::Null | Value::Bool(false)) || value.as_array().is_some_and(Vec::is_empty)
}
