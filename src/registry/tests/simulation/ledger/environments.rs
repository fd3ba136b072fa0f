//! Which environment each watch and route ought to have.

use std::sync::Arc;

use super::{Ledger, Work};
use crate::agent::caller::Caller;
use crate::base::environment::Environment;

const URL: &str = "OPENCODE_URL";
const PASSWORD: &str = "OPENCODE_PASSWORD";

/// An environment as the broker ought to hold it, and as the journal ought to.
#[derive(Clone, Default)]
pub struct Kept {
    now: Held,
    saved: Held,
}

#[derive(Clone, Default)]
enum Held {
    #[default]
    Unneeded,
    Whole(Arc<Environment>),
    /// The public part, which is all that a reboot leaves.
    Lost(Arc<Environment>),
}

impl Kept {
    pub fn of(env: &Environment) -> Self {
        let held = Held::Whole(Arc::new(env.clone()));
        Self { now: held.clone(), saved: held }
    }

    /// A run needs one only if that is where its service's password is.
    pub fn for_run(env: &Environment) -> Self {
        if env.get(URL).and(env.get(PASSWORD)).is_some() { Self::of(env) } else { Self::default() }
    }

    pub fn get(&self) -> Option<&Environment> {
        match &self.now {
            Held::Unneeded => None,
            Held::Whole(env) | Held::Lost(env) => Some(env),
        }
    }

    pub fn is(&self, env: &Environment) -> bool {
        self.get().map_or(env.is_empty(), |own| own == env)
    }

    pub fn is_whole(&self) -> bool {
        matches!(self.now, Held::Whole(_))
    }

    pub fn is_lost(&self) -> bool {
        matches!(self.now, Held::Lost(_))
    }

    pub fn set(&mut self, env: Environment) {
        self.now = Held::Whole(Arc::new(env));
    }

    pub(super) fn save(&mut self) {
        self.saved = self.now.clone();
    }

    pub(super) fn forget_unsaved(&mut self) {
        self.now = self.saved.clone();
    }

    pub(super) fn lose_key(&mut self) {
        if let Held::Whole(env) = &self.now {
            self.now = Held::Lost(Arc::new(env.public()));
            self.save();
        }
    }
}

impl Ledger {
    /// Any call lends its password to the session's dormant runs on the same service, and nothing
    /// else of its own.
    pub fn called(&mut self, Caller { session, env, .. }: &Caller) {
        let (Some(url), Some(password)) = (env.get(URL), env.get(PASSWORD)) else { return };
        for truth in self.watches.values_mut().filter(|it| it.session == *session) {
            if let (Held::Lost(public), Work::Runs { creator, .. }) = (&truth.env.now, &truth.work)
                && creator.get(URL) == Some(url)
            {
                truth.env.set(public.with(URL, url).with(PASSWORD, password));
            }
        }
    }

    /// The session's commands and its route take the caller's whole environment, if theirs is lost.
    pub fn resumed(&mut self, caller: &Caller) {
        self.called(caller);
        let own = self.watches.values_mut().filter(|it| it.session == caller.session);
        let commands = own.filter(|it| matches!(it.work, Work::Command)).map(|it| &mut it.env);
        let lost = commands.chain(self.routes.get_mut(&caller.session)).filter(|it| it.is_lost());
        lost.for_each(|kept| kept.set(caller.env.clone()));
    }

    pub(super) fn environments(&mut self) -> impl Iterator<Item = &mut Kept> {
        self.watches.values_mut().map(|truth| &mut truth.env).chain(self.routes.values_mut())
    }
}
