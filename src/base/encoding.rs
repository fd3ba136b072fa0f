//! The encodings of a text that is searched, and where its lines end before it is decoded.

use std::borrow::Cow;

use encoding_rs::{UTF_8, UTF_16BE, UTF_16LE};

/// UTF-8, or UTF-16 in either byte order.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Encoding(&'static encoding_rs::Encoding);

impl Encoding {
    pub const UTF_8: Self = Self(UTF_8);

    /// Returns the encoding of a text that begins with these bytes. It is UTF-8, unless a byte order
    /// mark says otherwise.
    pub fn of(start: &[u8]) -> Self {
        Self(encoding_rs::Encoding::for_bom(start).map_or(UTF_8, |(encoding, _)| encoding))
    }

    /// Returns the size of a code unit, in bytes.
    pub fn unit(self) -> usize {
        if self.0 == UTF_8 { 1 } else { 2 }
    }

    /// Rounds an offset down to the start of its code unit.
    pub fn align(self, offset: u64) -> u64 {
        offset - offset % self.unit() as u64
    }

    /// Decodes the whole code units of `bytes`, without a byte order mark.
    pub(super) fn decode(self, bytes: &[u8]) -> Cow<'_, str> {
        self.0.decode_with_bom_removal(&bytes[..self.align(bytes.len() as u64) as usize]).0
    }

    /// Lists each line feed and carriage return in `bytes`, after its offset.
    pub(crate) fn line_breaks(self, bytes: &[u8]) -> impl Iterator<Item = (usize, u8)> {
        memchr::memchr2_iter(b'\n', b'\r', bytes).filter_map(move |at| {
            let (start, byte) = (self.align(at as u64) as usize, bytes[at]);
            // In UTF-16, the same byte is also half of many other characters.
            let is_whole_character = match *bytes.get(start..start + self.unit())? {
                [low, high] if self.0 == UTF_16LE => (low, high) == (byte, 0),
                [high, low] if self.0 == UTF_16BE => (low, high) == (byte, 0),
                _ => true,
            };
            is_whole_character.then_some((start, byte))
        })
    }
}
