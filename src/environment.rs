//! The caller's world: words, paths and variables, which Unix does not promise are UTF-8.

use std::collections::BTreeMap;
use std::ffi::{OsStr, OsString};
use std::fmt;
use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::path::Path;

use serde::{Deserialize, Deserializer, Serialize, Serializer};

/// Text from the operating system. In JSON, a string, or an array of bytes if it is not UTF-8.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct OsText(OsString);

impl OsText {
    pub fn as_os_str(&self) -> &OsStr {
        &self.0
    }

    pub fn as_path(&self) -> &Path {
        Path::new(&self.0)
    }
}

impl<T: Into<OsString>> From<T> for OsText {
    fn from(text: T) -> Self {
        Self(text.into())
    }
}

impl fmt::Display for OsText {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.display().fmt(f)
    }
}

impl Serialize for OsText {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match self.0.to_str() {
            Some(text) => text.serialize(serializer),
            None => self.0.as_bytes().serialize(serializer),
        }
    }
}

impl<'de> Deserialize<'de> for OsText {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        #[derive(Deserialize)]
        #[serde(untagged, expecting = "expected a string or an array of bytes")]
        enum Written {
            Text(String),
            Bytes(Vec<u8>),
        }
        Ok(Self(match Written::deserialize(deserializer)? {
            Written::Text(text) => text.into(),
            Written::Bytes(bytes) => OsString::from_vec(bytes),
        }))
    }
}

/// A caller's variables. They may hold secrets, so they are never saved or printed.
#[derive(Clone, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(transparent)]
pub struct Environment {
    variables: BTreeMap<String, OsText>,
    /// Travels beside the variables, as a field of the caller.
    #[serde(skip)]
    pub umask: Umask,
}

/// The permissions that new files do not get.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Umask(pub u16);

impl Default for Umask {
    fn default() -> Self {
        Self(0o022)
    }
}

impl Environment {
    /// An empty variable counts as unset, as in `${NAME:-default}`.
    pub fn get(&self, name: &str) -> Option<&OsStr> {
        self.variables.get(name).map(OsText::as_os_str).filter(|value| !value.is_empty())
    }

    /// The variable as trimmed text.
    pub fn text(&self, name: &str) -> Option<String> {
        Some(self.get(name)?.to_string_lossy().trim().to_owned()).filter(|text| !text.is_empty())
    }

    pub fn with(&self, name: &str, value: impl Into<OsText>) -> Self {
        let mut more = self.clone();
        more.variables.insert(name.to_owned(), value.into());
        more
    }

    pub fn without(&self, is_unwanted: impl Fn(&str) -> bool) -> Self {
        let mut kept = self.clone();
        kept.remove(is_unwanted);
        kept
    }

    pub(crate) fn remove(&mut self, is_unwanted: impl Fn(&str) -> bool) {
        self.variables.retain(|name, _| !is_unwanted(name));
    }

    pub fn iter(&self) -> impl Iterator<Item = (&str, &OsStr)> {
        self.variables.iter().map(|(name, value)| (name.as_str(), value.as_os_str()))
    }
}

impl<Name: AsRef<OsStr>, Value: Into<OsString>> FromIterator<(Name, Value)> for Environment {
    fn from_iter<I: IntoIterator<Item = (Name, Value)>>(variables: I) -> Self {
        let named = |(name, value): (Name, Value)| {
            (name.as_ref().to_string_lossy().into_owned(), OsText::from(value))
        };
        Self { variables: variables.into_iter().map(named).collect(), umask: Umask::default() }
    }
}

impl fmt::Debug for Environment {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Environment({} variables)", self.variables.len())
    }
}
