//! Expands an id of which the user typed only the beginning.

use std::collections::BTreeSet;
use std::fmt::Display;

use super::text::list;
use crate::{Code, Error, Result};

const MAX_IDS_IN_HINT: usize = 5;

/// Replaces `typed` with the one known id that it is a prefix of. The kind of id, such as `watch_`,
/// may be left off.
///
/// A prefix of several ids is an error, unless it is a whole id itself. If no id matches, `typed`
/// is left as it is, for the code that looks it up to refuse.
pub fn expand<'a, Id>(typed: &mut Id, known: impl Iterator<Item = &'a Id>) -> Result<()>
where
    Id: AsRef<str> + Clone + Display + Ord + 'a,
{
    let start = typed.as_ref();
    let is_match = |id: &&Id| {
        let (kind, own) = id.as_ref().split_once('_').unwrap_or_default();
        let start =
            start.strip_prefix(kind).and_then(|rest| rest.strip_prefix('_')).unwrap_or(start);
        // `watch_$UNSET` must match no id.
        !start.is_empty() && own.starts_with(start)
    };
    let matches: BTreeSet<_> = known.filter(is_match).collect();
    match matches.first() {
        Some(&only) if matches.len() == 1 => *typed = only.clone(),
        Some(_) if !matches.contains(&*typed) => {
            let some = list(matches.iter().take(MAX_IDS_IN_HINT)).unwrap_or_default();
            return Err(Error::new(Code::Usage, format!("{typed} begins {} ids", matches.len()))
                .hint(format!("type more of it, to tell apart {some}")));
        }
        _ => {}
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_prefix_of_one_id_stands_for_it() {
        let known = ["watch_ab", "watch_abcd", "watch_x1"];
        let expanded = |mut typed| expand(&mut typed, known.iter()).map(|()| typed);
        assert_eq!(expanded("watch_x"), Ok("watch_x1"));
        assert_eq!(expanded("abc"), Ok("watch_abcd"));
        assert_eq!(expanded("watch_ab"), Ok("watch_ab"));
        assert_eq!(expanded("watch_"), Ok("watch_"));
        assert_eq!(expanded("a").unwrap_err().message, "a begins 2 ids");
    }
}
