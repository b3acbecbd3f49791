//! Signs in to a wiki.

use serde_json::Value;

use super::Api;
use crate::Failure;

/// It has no `Debug`, so that it cannot end up in a message.
#[derive(Clone)]
pub enum Credentials {
    /// From Special:BotPasswords. The user is like `Name@bot`.
    BotPassword { user: String, password: String },
    /// The access token of an owner-only OAuth 2 consumer.
    OAuth(String),
}

impl Api {
    pub(super) fn log_in(&mut self, credentials: &Credentials) -> Result<(), Failure> {
        let (user, password) = match credentials {
            Credentials::BotPassword { user, password } => (user, password),
            Credentials::OAuth(token) => {
                self.bearer_token = Some(token.clone());
                return Ok(());
            }
        };
        self.cookies.clear();
        let tokens: Value = self.post(&[("action", "query"), ("meta", "tokens"), ("type", "login")])?;
        let token = tokens["query"]["tokens"]["logintoken"].as_str().unwrap_or_default();
        let reply: Value =
            self.post(&[("action", "login"), ("lgname", user), ("lgpassword", password), ("lgtoken", token)])?;
        match reply["login"]["result"].as_str() {
            Some("Success") => Ok(()),
            _ => Err(Failure::permanent(format!("the login was refused: {}", reply["login"]["reason"]))),
        }
    }
}
