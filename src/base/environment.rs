//! A caller's environment variables, and the arguments and paths that come with them.
//!
//! Unix does not promise that any of these is UTF-8, so their bytes are kept as they are.

use std::collections::BTreeMap;
use std::ffi::{OsStr, OsString};
use std::fmt;
use std::ops::Range;
use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::path::Path;

use serde::de::value::SeqAccessDeserializer;
use serde::de::{SeqAccess, Visitor};
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use super::header::Header;

/// Text from the operating system. In JSON, a string, or an array of bytes if it is not UTF-8.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct OsText(OsString);

impl OsText {
    /// Copies text that a program printed.
    pub fn from_bytes(bytes: &[u8]) -> Self {
        OsStr::from_bytes(bytes).into()
    }

    /// Borrows the text as an argument or a variable's value.
    pub fn as_os_str(&self) -> &OsStr {
        &self.0
    }

    /// Borrows the text as a path.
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

/// Reads either JSON form of an [`OsText`].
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

/// A caller's environment variables, with its umask and the login of the URL that it watches.
///
/// Variables may hold secrets, so they are never printed, and are saved only in encrypted form.
///
/// A broker may hold thousands of environments, so the names share one buffer and the values
/// another. A map, with two allocations for each variable, takes twice the memory.
#[derive(Clone, Default, PartialEq, Eq, Hash)]
pub struct Environment {
    names: String,
    values: Vec<u8>,
    /// One for each variable, sorted by name.
    spans: Vec<Span>,
    /// The caller's umask. It is not in this type's JSON form, which has only the variables.
    pub umask: Umask,
    /// The login of the watch's URL. It is kept here so that it is encrypted with the variables.
    pub login: Option<Box<Login>>,
}

/// Where one variable is in the two buffers of an [`Environment`].
#[derive(Clone, PartialEq, Eq, Hash)]
struct Span {
    name: Range<u32>,
    value: Range<u32>,
}

/// What a watch sends to its URL's own server and to nobody else.
#[derive(Clone, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Login {
    /// The URL's user and password, as they are written in it.
    pub user: String,
    pub password: Option<String>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub headers: Vec<Header>,
}

impl Login {
    /// Whether the URL had a user or a password.
    pub fn is_in_url(&self) -> bool {
        !self.user.is_empty() || self.password.is_some()
    }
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
    /// Returns a variable's value. An empty variable counts as unset, as in `${NAME:-default}`.
    pub fn get(&self, name: &str) -> Option<&OsStr> {
        let index = self.spans.binary_search_by(|span| self.name(span).cmp(name)).ok()?;
        Some(self.value(&self.spans[index])).filter(|value| !value.is_empty())
    }

    /// Returns a variable's value as trimmed text. A blank variable counts as unset.
    pub fn text(&self, name: &str) -> Option<String> {
        Some(self.get(name)?.to_string_lossy().trim().to_owned()).filter(|text| !text.is_empty())
    }

    /// Returns a copy in which `name` is set to `value`.
    pub fn with(&self, name: &str, value: impl AsRef<OsStr>) -> Self {
        self.with_variables(self.iter().chain([(name, value.as_ref())]))
    }

    /// Returns a copy that also has those variables of `others` which this one lacks.
    pub fn or(&self, others: &Self) -> Self {
        self.with_variables(others.iter().chain(self.iter()))
    }

    /// Returns a copy without the variables whose names are unwanted.
    pub fn without(&self, is_unwanted: impl Fn(&str) -> bool) -> Self {
        self.with_variables(self.iter().filter(|(name, _)| !is_unwanted(name)))
    }

    /// Returns the part that may be saved unencrypted: the public variables and the umask.
    pub fn public(&self) -> Self {
        Self { login: None, ..self.without(|name| !is_public(name)) }
    }

    /// Returns whether there are no variables.
    pub fn is_empty(&self) -> bool {
        self.spans.is_empty()
    }

    /// Returns each variable's name and value, sorted by name. Empty variables are included.
    pub fn iter(&self) -> impl Iterator<Item = (&str, &OsStr)> {
        self.spans.iter().map(|span| (self.name(span), self.value(span)))
    }

    fn with_variables<'a>(&self, variables: impl Iterator<Item = (&'a str, &'a OsStr)>) -> Self {
        Self { umask: self.umask, login: self.login.clone(), ..variables.collect() }
    }

    fn name(&self, span: &Span) -> &str {
        &self.names[span.name.start as usize..span.name.end as usize]
    }

    fn value(&self, span: &Span) -> &OsStr {
        OsStr::from_bytes(&self.values[span.value.start as usize..span.value.end as usize])
    }
}

/// Returns whether the variable of this name may be saved unencrypted.
pub(crate) fn is_public(name: &str) -> bool {
    PUBLIC.contains(&name)
}

/// Collects variables. If a name comes twice, the later value is kept.
impl<Name: AsRef<OsStr>, Value: AsRef<OsStr>> FromIterator<(Name, Value)> for Environment {
    fn from_iter<I: IntoIterator<Item = (Name, Value)>>(variables: I) -> Self {
        let variables: Vec<_> = variables.into_iter().collect();
        let sorted: BTreeMap<_, _> = variables
            .iter()
            .map(|(name, value)| (name.as_ref().to_string_lossy(), value.as_ref().as_bytes()))
            .collect();
        let mut env = Self {
            names: String::with_capacity(sorted.keys().map(|name| name.len()).sum()),
            values: Vec::with_capacity(sorted.values().map(|value| value.len()).sum()),
            spans: Vec::with_capacity(sorted.len()),
            ..Self::default()
        };
        let range = |start: usize, length: usize| start as u32..(start + length) as u32;
        for (name, value) in sorted {
            env.spans.push(Span {
                name: range(env.names.len(), name.len()),
                value: range(env.values.len(), value.len()),
            });
            env.names.push_str(&name);
            env.values.extend_from_slice(value);
        }
        env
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
