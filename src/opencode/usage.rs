//! What a run or a thread has cost.

use std::fmt;
use std::iter::Sum;

use serde::{Deserialize, Serialize};

use super::message::Tokens;

/// A total of tokens and their cost.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Usage {
    /// The tokens of every kind, including cached ones.
    pub tokens: u64,
    /// The cost in dollars, as OpenCode reckons it.
    pub cost: f64,
}

impl Usage {
    pub(crate) fn of(tokens: &Tokens, cost: f64) -> Self {
        let Tokens { input, output, reasoning, cache } = tokens;
        Self { tokens: (input + output + reasoning + cache.read + cache.write) as u64, cost }
    }
}

impl Sum for Usage {
    fn sum<I: Iterator<Item = Self>>(parts: I) -> Self {
        parts.fold(Self::default(), |all, part| Self {
            tokens: all.tokens.saturating_add(part.tokens),
            cost: all.cost + part.cost,
        })
    }
}

impl fmt::Display for Usage {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.tokens {
            few @ ..1000 => write!(f, "{few} tokens · ${:.4}", self.cost),
            many => write!(f, "{}k tokens · ${:.4}", many.saturating_add(500) / 1000, self.cost),
        }
    }
}
