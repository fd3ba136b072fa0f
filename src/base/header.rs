//! An HTTP header that a user gives. Its value is a secret, so nothing here shows it.

use std::fmt;
use std::str::FromStr;

use http::{HeaderName, HeaderValue};
use serde::{Deserialize, Serialize};

use crate::{Code, Error, Result};

/// A header, which is typed and saved as `Name: value`.
#[derive(Clone, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub struct Header {
    pub name: HeaderName,
    pub value: HeaderValue,
}

impl FromStr for Header {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let refuse =
            |cause: String| Error::new(Code::Usage, cause).hint("write a header as 'Name: value'");
        let (name, value) =
            text.split_once(':').ok_or_else(|| refuse("a header has no colon".to_owned()))?;
        let name: HeaderName =
            name.trim().parse().map_err(|_| refuse("a header's name is not valid".to_owned()))?;
        // The variable that was to hold it may be unset.
        if value.trim().is_empty() {
            return Err(refuse(format!("the header {name} has no value")));
        }
        let mut value = HeaderValue::from_bytes(value.trim().as_bytes()).map_err(|_| {
            refuse(format!("the value of the header {name} has a control character"))
        })?;
        value.set_sensitive(true);
        Ok(Self { name, value })
    }
}

impl TryFrom<String> for Header {
    type Error = Error;

    fn try_from(text: String) -> Result<Self> {
        text.parse()
    }
}

impl From<Header> for String {
    fn from(Header { name, value }: Header) -> Self {
        format!("{name}: {}", String::from_utf8_lossy(value.as_bytes()))
    }
}

impl fmt::Debug for Header {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.name.fmt(f)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_header_is_read_as_people_type_it_and_a_refusal_never_quotes_its_value() {
        for text in ["X-Key: s3cret:é", "x-key:s3cret:é", " X-Key : s3cret:é\r\n"] {
            assert_eq!(String::from(text.parse::<Header>().unwrap()), "x-key: s3cret:é");
        }
        for text in
            ["s3cret", "Bearer s3cret: x", "X-Key: ", ": s3cret", "X-Key: s3cret\nHost: other"]
        {
            let error = text.parse::<Header>().unwrap_err();
            assert!(error.code == Code::Usage && !error.message.contains("s3cret"), "{error}");
        }
    }
}
