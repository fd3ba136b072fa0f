//! Ids that were typed in part.

use std::collections::BTreeSet;
use std::fmt::Display;

use super::text::list;
use crate::{Code, Error, Result};

const MOST_NAMED: usize = 5;

/// Makes `typed` the one id that it begins, with or without the part up to `_`. If there is none
/// it is left, for whoever looks it up to refuse.
pub fn expand<'a, Id>(typed: &mut Id, known: impl Iterator<Item = &'a Id>) -> Result<()>
where
    Id: AsRef<str> + Clone + Display + Ord + 'a,
{
    let start = typed.as_ref();
    let fits = |id: &&Id| {
        let (kind, own) = id.as_ref().split_once('_').unwrap_or_default();
        let start = start.strip_prefix(kind).and_then(|it| it.strip_prefix('_')).unwrap_or(start);
        // `watch_$UNSET` means none.
        !start.is_empty() && own.starts_with(start)
    };
    let fitting: BTreeSet<_> = known.filter(fits).collect();
    match fitting.first() {
        Some(&only) if fitting.len() == 1 => *typed = only.clone(),
        Some(_) if !fitting.contains(&*typed) => {
            let some = list(fitting.iter().take(MOST_NAMED)).unwrap_or_default();
            return Err(Error::new(Code::Usage, format!("{typed} begins {} ids", fitting.len()))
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
