//! Parsing JSON as JavaScript writes it, which serde_json does not always accept.

use serde::de::DeserializeOwned;

/// Parses JSON, and repairs it if that fails, so that one odd tool call cannot make a run
/// unreadable.
///
/// JavaScript cuts strings between the halves of an emoji, and writes the half that is left as an
/// escape that serde_json refuses. serde_json also refuses very deep nesting.
pub fn parse<T: DeserializeOwned>(mut json: Vec<u8>) -> serde_json::Result<T> {
    serde_json::from_slice(&json).or_else(|_| {
        replace_lone_surrogates(&mut json);
        blank_deep_nesting(&mut json);
        serde_json::from_slice(&json)
    })
}

fn replace_lone_surrogates(json: &mut [u8]) {
    const ESCAPE_LENGTH: usize = br"\ud83d".len();
    let unit_at = |json: &[u8], at: usize| {
        let hex = json.get(at..at + ESCAPE_LENGTH)?.strip_prefix(br"\u")?;
        u16::from_str_radix(str::from_utf8(hex).ok()?, 16).ok()
    };
    let mut at = 0;
    while at < json.len() {
        at += match (unit_at(json, at), unit_at(json, at + ESCAPE_LENGTH)) {
            (Some(0xd800..0xdc00), Some(0xdc00..0xe000)) => 2 * ESCAPE_LENGTH,
            (Some(0xd800..0xe000), _) => {
                json[at..at + ESCAPE_LENGTH].copy_from_slice(br"\ufffd");
                ESCAPE_LENGTH
            }
            _ if json[at] == b'\\' => 2,
            _ => 1,
        };
    }
}

/// Empties the arrays and objects that are nested too deeply, by writing spaces over their
/// contents.
fn blank_deep_nesting(json: &mut [u8]) {
    const MAX_DEPTH: usize = 64;
    let mut depth = 0_usize;
    let mut is_in_string = false;
    let mut is_escaped = false;
    for byte in json {
        let before = depth;
        match *byte {
            _ if is_escaped => is_escaped = false,
            b'\\' => is_escaped = true,
            b'"' => is_in_string = !is_in_string,
            b'[' | b'{' if !is_in_string => depth += 1,
            b']' | b'}' if !is_in_string => depth = depth.saturating_sub(1),
            _ => {}
        }
        if before.min(depth) >= MAX_DEPTH {
            *byte = b' ';
        }
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn what_is_nested_too_deeply_spoils_nothing_else() {
        let json = format!(r#"["[\"", {}1{}, "]"]"#, r#"{"a":["#.repeat(200), "]}".repeat(200));
        let parsed: serde_json::Value = super::parse(json.into_bytes()).unwrap();
        assert_eq!((parsed[0].as_str(), parsed[2].as_str()), (Some("[\""), Some("]")));
    }

    #[test]
    fn half_an_emoji_becomes_a_replacement_character() {
        let json = br#""\ud83d\ude00 \\ud83d \ud83d \ude00""#;
        assert_eq!(super::parse::<String>(json.to_vec()).unwrap(), "😀 \\ud83d \u{fffd} \u{fffd}");
    }
}
