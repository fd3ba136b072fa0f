//! Finds a caller's token: in their environment variables, or else from gh.

use std::cell::RefCell;
use std::collections::HashMap;
use std::ffi::OsString;
use std::path::Path;
use std::rc::Rc;
use std::time::Duration;

use reqwest::header::HeaderValue;
use thatch_core::base::environment::Environment;
use thatch_core::base::time::Time;
use thatch_core::github::endpoint::TokenSearch;
use thatch_core::github::repo::Host;
use thatch_core::{Code, Error, Result};
use tokio::sync::Mutex;

use crate::now;
use crate::system::process;

/// How long gh may take. A keyring may ask the user first.
const GH_TIMEOUT: Duration = Duration::from_secs(15);
/// The variables that decide which login gh finds.
const LOGIN_VARIABLES: [&str; 4] = ["PATH", "HOME", "XDG_CONFIG_HOME", "GH_CONFIG_DIR"];

/// A token, as the value of the `Authorization` header.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Token {
    pub(super) header: HeaderValue,
}

/// How old a cached token from gh may be.
#[derive(Clone, Copy)]
pub enum Freshness {
    Any,
    /// gh must have been asked after this time.
    Since(Time),
}

/// The cache of the tokens that gh has given.
#[derive(Default)]
pub struct Tokens {
    from_gh: RefCell<HashMap<LoginKey, Rc<CachedToken>>>,
}

/// When gh was last asked, and what it said. The lock is held while gh runs, so that many watches
/// ask it once.
type CachedToken = Mutex<Option<(Time, Result<Token>)>>;

/// A host, and the values of [`LOGIN_VARIABLES`].
#[derive(PartialEq, Eq, Hash)]
struct LoginKey(Host, [Option<OsString>; 4]);

impl Tokens {
    /// Returns the token in the first variable of `search` that is set, or else gh's token.
    pub async fn find(
        &self,
        search: &TokenSearch,
        env: &Environment,
        freshness: Freshness,
    ) -> Result<Token> {
        let unusable =
            |cause: String| Error::new(Code::Unauthorized, cause).hint(search.login_hint());
        for name in &search.variables {
            if let Some(text) = env.text(name) {
                return Token::new(&text)
                    .ok_or_else(|| unusable(format!("{name} does not hold a token")));
            }
        }

        let login = LoginKey(
            search.login.clone(),
            LOGIN_VARIABLES.map(|name| env.get(name).map(Into::into)),
        );
        let waiting_since = now();
        let entry = Rc::clone(self.from_gh.borrow_mut().entry(login).or_default());
        let mut cached = entry.lock().await;
        let is_fresh = |(asked, token): &&(Time, Result<Token>)| match (token, freshness) {
            (Ok(_), Freshness::Any) => true,
            (Ok(_), Freshness::Since(since)) => *asked > since,
            // A failure is shared only with the callers that were waiting for it.
            (Err(_), _) => *asked > waiting_since,
        };
        if let Some((_, token)) = cached.as_ref().filter(is_fresh) {
            return token.clone();
        }
        let began = now();
        let token = ask_gh(&search.login, env).await.and_then(|token| {
            token.ok_or_else(|| unusable(format!("there is no token for {}", search.login)))
        });
        *cached = Some((if token.is_ok() { began } else { now() }, token.clone()));
        token
    }
}

impl Token {
    fn new(text: &str) -> Option<Self> {
        if text.is_empty() || !text.bytes().all(|byte| byte.is_ascii_graphic()) {
            return None;
        }
        let mut header = HeaderValue::try_from(format!("Bearer {text}")).ok()?;
        header.set_sensitive(true);
        Some(Self { header })
    }
}

/// Runs `gh auth token`, and returns `None` if that gives no token. A gh that hangs or is killed
/// has not said that there is none, so that is an error of another kind.
async fn ask_gh(host: &Host, env: &Environment) -> Result<Option<Token>> {
    let env = env.without(TokenSearch::is_token_variable);
    let arguments = ["auth", "token", "--hostname", &host.to_string()];
    let answer = process::answer("gh".as_ref(), &arguments, &env, Path::new("/"), GH_TIMEOUT).await;
    let answer = answer.map_err(|cause| {
        Error::new(Code::CannotRun, format!("cannot ask for a token: {cause}"))
            .hint("see what gh auth status says, or set a token variable")
    })?;
    Ok(answer.ok().and_then(|printed| Token::new(printed.trim())))
}
