//! Keeps outside text from driving a terminal, forging a line or becoming shell syntax.

const MAX_NAME_CHARS: usize = 200;
const MAX_PATH_CHARS: usize = 400;

fn is_line_break(character: char) -> bool {
    matches!(character, '\n' | '\r' | '\u{85}' | '\u{2028}' | '\u{2029}')
}

fn is_visible(character: char) -> bool {
    let reorders = matches!(
        character,
        '\u{61c}' | '\u{200e}' | '\u{200f}' | '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}'
    );
    // A language model reads these characters, while a person cannot see them.
    let hides = matches!(character, '\u{200b}' | '\u{e0000}'..='\u{e007f}');
    !(character.is_control() || is_line_break(character) || reorders || hides)
}

/// Returns whether `text` is one line with no control, invisible or direction-changing characters.
pub fn is_plain(text: &str) -> bool {
    text.chars().all(is_visible)
}

/// Removes the characters that [`is_plain`] rejects, except tabs and line breaks. Every kind of
/// line break becomes `\n`.
pub fn printable(text: &str) -> String {
    let unified = text.replace("\r\n", "\n").replace(is_line_break, "\n");
    unified.chars().filter(|&c| is_visible(c) || c == '\n' || c == '\t').collect()
}

/// Reduces `text` to one plain line of at most `max_chars` characters, with white space collapsed.
/// A line that was cut ends in `…`.
pub fn line(text: &str, max_chars: usize) -> String {
    let mut kept = String::with_capacity(text.len().min(max_chars));
    let mut length = 0;
    let mut needs_space = false;
    for character in text.chars() {
        if character.is_whitespace() {
            needs_space = length > 0;
        } else if is_visible(character) {
            if needs_space {
                kept.push(' ');
                length += 1;
                needs_space = false;
            }
            kept.push(character);
            length += 1;
        }
        if length > max_chars {
            return kept.chars().take(max_chars - 1).chain(['…']).collect();
        }
    }
    kept
}

/// Quotes a name as one line of limited length, escaped so that it cannot close its quotes.
pub fn name(text: &str) -> String {
    capped_name(text, MAX_NAME_CHARS)
}

/// Quotes like [`name`], but leaves a simple word, such as a login or a branch, without quotes.
pub fn word(text: &str) -> String {
    let is_safe = |byte: u8| byte.is_ascii_alphanumeric() || b"._-/".contains(&byte);
    let is_bare = (1..=MAX_NAME_CHARS).contains(&text.len()) && text.bytes().all(is_safe);
    if is_bare { text.to_owned() } else { name(text) }
}

/// Quotes a path like [`name`], with a higher limit on its length.
pub fn path(path: &std::path::Path) -> String {
    capped_name(&path.to_string_lossy(), MAX_PATH_CHARS)
}

/// Quotes like [`name`], with a limit of `max_chars` characters.
pub fn capped_name(text: &str, max_chars: usize) -> String {
    format!("\"{}\"", line(text, max_chars).replace('\\', "\\\\").replace('"', "\\\""))
}

/// Makes `text` printable, and puts `margin` before each of its lines.
pub fn block(text: &str, margin: &str) -> String {
    let behind_margin = |line| format!("{margin}{line}").trim_end().to_owned();
    printable(text).trim_matches('\n').split('\n').map(behind_margin).collect::<Vec<_>>().join("\n")
}

/// Quotes `word` so that a shell reads it back unchanged.
pub(crate) fn shell_word(word: &str) -> String {
    shlex::Quoter::new().allow_nul(true).quote(word).unwrap_or_default().into_owned()
}

/// Quotes a path on one line, to be pasted into a shell.
pub fn shell_path(to_show: &std::path::Path) -> String {
    match to_show.to_str() {
        Some(text) if is_plain(text) => shell_word(text),
        _ => shell_word(&path(to_show)),
    }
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
