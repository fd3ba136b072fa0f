//! Finding a caller's token: in their variables, or else from gh.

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

/// A keyring may ask the user first.
const GH_LIMIT: Duration = Duration::from_secs(15);
/// These decide which login gh finds.
const LOGIN_VARIABLES: [&str; 4] = ["PATH", "HOME", "XDG_CONFIG_HOME", "GH_CONFIG_DIR"];

/// The `Authorization` header.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Token(pub(super) HeaderValue);

#[derive(Clone, Copy)]
pub enum Freshness {
    Any,
    /// gh must have been asked since.
    Since(Time),
}

#[derive(Default)]
pub struct Tokens {
    from_gh: RefCell<HashMap<Login, Rc<CachedToken>>>,
}

/// When gh was last asked, and what it said. Held while it runs, so that many watches ask it once.
type CachedToken = Mutex<Option<(Time, Result<Token>)>>;

#[derive(PartialEq, Eq, Hash)]
struct Login(Host, [Option<OsString>; 4]);

impl Tokens {
    pub async fn find(
        &self,
        search: &TokenSearch,
        env: &Environment,
        freshness: Freshness,
    ) -> Result<Token> {
        let unusable =
            |cause: String| Error::new(Code::Unauthorized, cause).hint(search.how_to_get_one());
        if let Some((name, text)) =
            search.variables.iter().find_map(|name| Some((name, env.text(name)?)))
        {
            return Token::new(&text)
                .ok_or_else(|| unusable(format!("{name} does not hold a token")));
        }

        let login =
            Login(search.login.clone(), LOGIN_VARIABLES.map(|name| env.get(name).map(Into::into)));
        let (wanted, answer) =
            (now(), Rc::clone(self.from_gh.borrow_mut().entry(login).or_default()));
        let mut answer = answer.lock().await;
        let is_fresh = |(asked, token): &&(Time, Result<Token>)| match (token, freshness) {
            (Ok(_), Freshness::Any) => true,
            (Ok(_), Freshness::Since(since)) => *asked > since,
            // Those who waited for a failure share it.
            (Err(_), _) => *asked > wanted,
        };
        if let Some((_, token)) = answer.as_ref().filter(is_fresh) {
            return token.clone();
        }
        let began = now();
        let token = ask_gh(&search.login, env).await.and_then(|token| {
            token.ok_or_else(|| unusable(format!("there is no token for {}", search.login)))
        });
        *answer = Some((if token.is_ok() { began } else { now() }, token.clone()));
        token
    }
}

impl Token {
    fn new(text: &str) -> Option<Self> {
        let is_token = !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_graphic());
        let mut header =
            HeaderValue::try_from(format!("Bearer {text}")).ok().filter(|_| is_token)?;
        header.set_sensitive(true);
        Some(Self(header))
    }
}

/// A gh that hangs or is killed has not said that there is none, so that is no refusal.
async fn ask_gh(host: &Host, env: &Environment) -> Result<Option<Token>> {
    let env = env.without(TokenSearch::is_token_variable);
    let arguments = ["auth", "token", "--hostname", &host.to_string()];
    let answer = process::answer("gh".as_ref(), &arguments, &env, Path::new("/"), GH_LIMIT).await;
    let answer = answer.map_err(|cause| {
        Error::new(Code::CannotRun, format!("cannot ask for a token: {cause}"))
            .hint("see what gh auth status says, or set a token variable")
    })?;
    Ok(answer.ok().and_then(|printed| Token::new(printed.trim())))
}
