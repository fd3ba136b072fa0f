//! The texts that people and agents read. Outside text enters them only through [`quote`].

pub mod digest;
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
