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

/// A caller's variables. They may hold secrets, so they are never saved or printed.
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
        Self { umask: self.umask, ..self.iter().chain([(name, value.as_ref())]).collect() }
    }

    pub fn without(&self, is_unwanted: impl Fn(&str) -> bool) -> Self {
        Self { umask: self.umask, ..self.iter().filter(|(name, _)| !is_unwanted(name)).collect() }
    }

    pub fn iter(&self) -> impl Iterator<Item = (&str, &OsStr)> {
        self.spans.iter().map(|span| self.variable(span))
    }

    fn variable(&self, (name, value): &(Range<u32>, Range<u32>)) -> (&str, &OsStr) {
        let wide = |span: &Range<u32>| span.start as usize..span.end as usize;
        (&self.names[wide(name)], OsStr::from_bytes(&self.values[wide(value)]))
    }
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
