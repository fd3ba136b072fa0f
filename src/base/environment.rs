//! The caller's world: words, paths and variables, which Unix does not promise are UTF-8.

use std::collections::BTreeMap;
use std::ffi::{OsStr, OsString};
use std::fmt;
use std::ops::Range;
use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::path::Path;

use serde::de::value::SeqAccessDeserializer;
use serde::de::{SeqAccess, Visitor};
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
        deserializer.deserialize_any(TextOrBytes).map(Self)
    }
}

struct TextOrBytes;

impl<'de> Visitor<'de> for TextOrBytes {
    type Value = OsString;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a string or an array of bytes")
    }

    fn visit_str<E>(self, text: &str) -> Result<OsString, E> {
        Ok(text.into())
    }

    fn visit_seq<A: SeqAccess<'de>>(self, bytes: A) -> Result<OsString, A::Error> {
        Vec::deserialize(SeqAccessDeserializer::new(bytes)).map(OsString::from_vec)
    }
}

/// The variables that say where programs, settings and the desktop are. They are no secret, so the
/// journal keeps them in the clear, for after a reboot.
const PUBLIC: [&str; 8] = [
    "DBUS_SESSION_BUS_ADDRESS",
    "DISPLAY",
    "GH_CONFIG_DIR",
    "HOME",
    "PATH",
    "SSL_CERT_FILE",
    "XDG_CONFIG_HOME",
    "XDG_RUNTIME_DIR",
];

/// A caller's variables. They may hold secrets, so they are never printed, and saved only sealed.
///
/// A broker may hold thousands, so each is packed into three allocations.
#[derive(Clone, Default, PartialEq, Eq, Hash)]
pub struct Environment {
    names: String,
    values: Vec<u8>,
    /// Where each name and its value are, in the order of the names.
    spans: Vec<(Range<u32>, Range<u32>)>,
    /// Travels beside the variables, as a field of the caller.
    pub umask: Umask,
    /// That of the watch's URL, which is kept here so that it is sealed with the variables.
    pub login: Option<Box<Login>>,
}

/// The user and password of a URL, as they are written in it.
#[derive(Clone, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Login {
    pub user: String,
    pub password: Option<String>,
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
        let place = self.spans.binary_search_by(|span| self.variable(span).0.cmp(name)).ok()?;
        Some(self.variable(&self.spans[place]).1).filter(|value| !value.is_empty())
    }

    /// The variable as trimmed text.
    pub fn text(&self, name: &str) -> Option<String> {
        Some(self.get(name)?.to_string_lossy().trim().to_owned()).filter(|text| !text.is_empty())
    }

    pub fn with(&self, name: &str, value: impl AsRef<OsStr>) -> Self {
        self.with_variables(self.iter().chain([(name, value.as_ref())]))
    }

    /// These variables, and those of `others` that they lack.
    pub fn or(&self, others: &Self) -> Self {
        self.with_variables(others.iter().chain(self.iter()))
    }

    pub fn without(&self, is_unwanted: impl Fn(&str) -> bool) -> Self {
        self.with_variables(self.iter().filter(|(name, _)| !is_unwanted(name)))
    }

    /// The part that is no secret.
    pub fn public(&self) -> Self {
        Self { login: None, ..self.without(|name| !is_public(name)) }
    }

    pub fn is_empty(&self) -> bool {
        self.spans.is_empty()
    }

    fn with_variables<'a>(&self, variables: impl Iterator<Item = (&'a str, &'a OsStr)>) -> Self {
        Self { umask: self.umask, login: self.login.clone(), ..variables.collect() }
    }

    pub fn iter(&self) -> impl Iterator<Item = (&str, &OsStr)> {
        self.spans.iter().map(|span| self.variable(span))
    }

    fn variable(&self, (name, value): &(Range<u32>, Range<u32>)) -> (&str, &OsStr) {
        let wide = |span: &Range<u32>| span.start as usize..span.end as usize;
        (&self.names[wide(name)], OsStr::from_bytes(&self.values[wide(value)]))
    }
}

pub(crate) fn is_public(name: &str) -> bool {
    PUBLIC.contains(&name)
}

/// Of two with one name, the later stands.
impl<Name: AsRef<OsStr>, Value: AsRef<OsStr>> FromIterator<(Name, Value)> for Environment {
    fn from_iter<I: IntoIterator<Item = (Name, Value)>>(variables: I) -> Self {
        let variables: Vec<_> = variables.into_iter().collect();
        let sorted: BTreeMap<_, _> = variables
            .iter()
            .map(|(name, value)| (name.as_ref().to_string_lossy(), value.as_ref().as_bytes()))
            .collect();
        let mut packed = Self {
            names: String::with_capacity(sorted.keys().map(|name| name.len()).sum()),
            values: Vec::with_capacity(sorted.values().map(|value| value.len()).sum()),
            spans: Vec::with_capacity(sorted.len()),
            umask: Umask::default(),
            login: None,
        };
        for (name, value) in sorted {
            let span = |start: usize, size: usize| start as u32..(start + size) as u32;
            packed.spans.push((
                span(packed.names.len(), name.len()),
                span(packed.values.len(), value.len()),
            ));
            packed.names += &name;
            packed.values.extend_from_slice(value);
        }
        packed
    }
}

impl Serialize for Environment {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_map(self.iter().map(|(name, value)| (name, OsText::from(value))))
    }
}

impl<'de> Deserialize<'de> for Environment {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let variables = BTreeMap::<String, OsText>::deserialize(deserializer)?;
        Ok(variables.iter().map(|(name, value)| (name, value.as_os_str())).collect())
    }
}

impl fmt::Debug for Environment {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Environment({} variables)", self.spans.len())
    }
}
