//! Keeps outside text from driving a terminal, forging a line or becoming shell syntax.

const LONGEST_NAME: usize = 200;
const LONGEST_PATH: usize = 400;

fn is_line_break(character: char) -> bool {
    matches!(character, '\n' | '\r' | '\u{85}' | '\u{2028}' | '\u{2029}')
}

fn is_visible(character: char) -> bool {
    let reorders = matches!(
        character,
        '\u{61c}' | '\u{200e}' | '\u{200f}' | '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}'
    );
    // A model reads these, and a person does not.
    let hides = matches!(character, '\u{200b}' | '\u{e0000}'..='\u{e007f}');
    !(character.is_control() || is_line_break(character) || reorders || hides)
}

/// Whether `text` is one line that shows as what it is.
pub fn is_plain(text: &str) -> bool {
    text.chars().all(is_visible)
}

/// Keeps lines and tabs, and drops every other control.
pub fn printable(text: &str) -> String {
    let unified = text.replace("\r\n", "\n").replace(is_line_break, "\n");
    unified.chars().filter(|&c| is_visible(c) || c == '\n' || c == '\t').collect()
}

/// One line of at most `cap` characters, with white space collapsed.
pub fn line(text: &str, cap: usize) -> String {
    let (mut kept, mut length, mut is_apart) =
        (String::with_capacity(text.len().min(cap)), 0, false);
    for character in text.chars() {
        if character.is_whitespace() {
            is_apart = length > 0;
        } else if is_visible(character) {
            let space = std::mem::take(&mut is_apart).then_some(' ');
            length += 1 + usize::from(space.is_some());
            kept.extend(space.into_iter().chain([character]));
        }
        if length > cap {
            return kept.chars().take(cap - 1).chain(['…']).collect();
        }
    }
    kept
}

/// One capped line between quotes that it cannot close.
pub fn name(text: &str) -> String {
    capped_name(text, LONGEST_NAME)
}

/// As [`name`], but a login or a branch that could be taken for nothing else goes bare.
pub fn word(text: &str) -> String {
    let is_tame = |byte: u8| byte.is_ascii_alphanumeric() || b"._-/".contains(&byte);
    let is_bare = (1..=LONGEST_NAME).contains(&text.len()) && text.bytes().all(is_tame);
    if is_bare { text.to_owned() } else { name(text) }
}

pub fn path(path: &std::path::Path) -> String {
    capped_name(&path.to_string_lossy(), LONGEST_PATH)
}

pub fn capped_name(text: &str, cap: usize) -> String {
    format!("\"{}\"", line(text, cap).replace('\\', "\\\\").replace('"', "\\\""))
}

/// Every line of `text` behind `margin`.
pub fn block(text: &str, margin: &str) -> String {
    let behind_margin = |line| format!("{margin}{line}").trim_end().to_owned();
    printable(text).trim_matches('\n').split('\n').map(behind_margin).collect::<Vec<_>>().join("\n")
}

/// `word` as a shell reads it back.
pub(crate) fn shell_word(word: &str) -> String {
    shlex::Quoter::new().allow_nul(true).quote(word).unwrap_or_default().into_owned()
}

/// A path on one line, to be pasted into a shell.
pub(crate) fn shell_path(to_show: &std::path::Path) -> String {
    to_show
        .to_str()
        .filter(|text| is_plain(text))
        .map_or_else(|| shell_word(&path(to_show)), shell_word)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_name_stays_one_quoted_line() {
        assert_eq!(name("a\"\n- b\u{1b}[2J\u{202e}\u{e0041}\\"), r#""a\" - b[2J\\""#);
    }

    #[test]
    fn a_long_line_is_cut_on_a_character() {
        assert_eq!(line("éééé", 4), "éééé");
        assert_eq!(line("ééééé", 4), "ééé…");
    }

    #[test]
    fn no_kind_of_line_break_escapes_a_margin() {
        assert_eq!(block("a\r\n\nb\rc\u{2028}d\u{9b}\n", "> "), "> a\n>\n> b\n> c\n> d");
    }
}
