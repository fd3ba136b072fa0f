//! JSON as JavaScript writes it.

use serde::de::DeserializeOwned;

/// JavaScript cuts strings between the halves of an emoji, and writes the half that is left as
/// an escape that serde_json refuses. One such tool output must not make a run unreadable.
pub fn parse<T: DeserializeOwned>(mut json: Vec<u8>) -> serde_json::Result<T> {
    serde_json::from_slice(&json).or_else(|_| {
        replace_lone_surrogates(&mut json);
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

#[cfg(test)]
mod tests {
    #[test]
    fn half_an_emoji_becomes_a_replacement_character() {
        let json = br#""\ud83d\ude00 \\ud83d \ud83d \ude00""#;
        assert_eq!(super::parse::<String>(json.to_vec()).unwrap(), "😀 \\ud83d \u{fffd} \u{fffd}");
    }
}
