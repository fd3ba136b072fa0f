//! JSON as JavaScript writes it.

use serde::de::DeserializeOwned;

/// JavaScript cuts strings between the halves of an emoji, and writes the half that is left as
/// an escape that serde_json refuses. Nor does it read any depth. One such tool call must not
/// make a run unreadable.
pub fn parse<T: DeserializeOwned>(mut json: Vec<u8>) -> serde_json::Result<T> {
    serde_json::from_slice(&json).or_else(|_| {
        replace_lone_surrogates(&mut json);
        empty_the_depths(&mut json);
        serde_json::from_slice(&json)
    })
}

fn replace_lone_surrogates(json: &mut [u8]) {
    const ESCAPE: usize = br"\ud83d".len();
    let unit_at = |json: &[u8], at: usize| {
        let hex = json.get(at..at + ESCAPE)?.strip_prefix(br"\u")?;
        u16::from_str_radix(str::from_utf8(hex).ok()?, 16).ok()
    };
    let mut at = 0;
    while at < json.len() {
        at += match (unit_at(json, at), unit_at(json, at + ESCAPE)) {
            (Some(0xd800..0xdc00), Some(0xdc00..0xe000)) => 2 * ESCAPE,
            (Some(0xd800..0xe000), _) => {
                json[at..at + ESCAPE].copy_from_slice(br"\ufffd");
                ESCAPE
            }
            _ if json[at] == b'\\' => 2,
            _ => 1,
        };
    }
}

fn empty_the_depths(json: &mut [u8]) {
    const DEEPEST: usize = 64;
    let (mut depth, mut is_in_string, mut is_escaped) = (0_usize, false, false);
    for byte in json {
        let before = depth;
        match *byte {
            _ if std::mem::take(&mut is_escaped) => {}
            b'\\' => is_escaped = true,
            b'"' => is_in_string = !is_in_string,
            b'[' | b'{' if !is_in_string => depth += 1,
            b']' | b'}' if !is_in_string => depth = depth.saturating_sub(1),
            _ => {}
        }
        if before.min(depth) >= DEEPEST {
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
