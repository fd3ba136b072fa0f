//! The texts that people and agents read. Outside text enters them only through [`quote`].

pub mod ci;
pub mod digest;
pub mod fan;
pub mod notification;
pub mod quote;
pub mod run;
pub mod transcript;
pub mod wake_up;

/// `1 call`, `2 calls`, `2 watches`.
pub fn count(number: usize, noun: &str) -> String {
    let ending = match number {
        1 => "",
        _ if noun.ends_with("ch") => "es",
        _ => "s",
    };
    format!("{number} {noun}{ending}")
}

/// `a, b, c`. None for no items.
pub(crate) fn list(items: impl IntoIterator<Item = impl ToString>) -> Option<String> {
    let items: Vec<_> = items.into_iter().map(|item| item.to_string()).collect();
    (!items.is_empty()).then(|| items.join(", "))
}

/// The labelled facts that have a value.
pub(crate) fn present<const N: usize>(
    facts: [(&'static str, Option<String>); N],
) -> Vec<(&'static str, String)> {
    facts.into_iter().filter_map(|(label, value)| Some((label, value?))).collect()
}
