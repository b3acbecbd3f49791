//! The HTTP client.

use std::collections::HashMap;
use std::str::FromStr;
use std::sync::{Mutex, PoisonError};
use std::time::Duration;

use oxiri::Iri;
use ureq::http::{Response, Uri};
use ureq::{Agent, Body, Proxy, ProxyProtocol};

use crate::reply::header;
use crate::retry::{Backoff, Failure};
use crate::{proxy, reply, tls};

const PRODUCT: &str = concat!("wikimill/", env!("CARGO_PKG_VERSION"));
const MOST_REDIRECTS: usize = 10;
const CONNECT_TIME: Duration = Duration::from_secs(15);
const POST_TIME: Duration = Duration::from_secs(30);

/// An e-mail address or URL at which a server's operators can reach the user.
#[derive(Clone, Debug)]
pub struct Contact(String);

impl FromStr for Contact {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let is_printable = text.trim().bytes().all(|byte| matches!(byte, b' '..=b'~'));
        is_printable.then(|| Self(text.trim().to_owned())).ok_or("a header can hold only printable ASCII")
    }
}

#[derive(Clone, Debug)]
pub struct Settings {
    /// Goes into the User-Agent.
    pub contact: Option<Contact>,
    /// The pause after the first failure in a row.
    pub first_pause: Duration,
    /// How long a connection may stay silent.
    pub timeout: Duration,
}

impl Default for Settings {
    fn default() -> Self {
        Self { contact: None, first_pause: Duration::from_millis(200), timeout: Duration::from_secs(60) }
    }
}

/// Makes requests through the proxies and with the certificates that the environment names.
pub struct Client {
    settings: Settings,
    /// One agent for each combination of proxy and TLS. Each is made on first use, as reading certificates takes time.
    agents: Mutex<HashMap<(Option<Proxy>, bool), Agent>>,
}

impl Client {
    pub fn new(settings: Settings) -> Self {
        Self { settings, agents: Mutex::default() }
    }

    pub fn has_contact(&self) -> bool {
        self.settings.contact.as_ref().is_some_and(|contact| !contact.0.is_empty())
    }

    pub fn backoff(&self) -> Backoff {
        Backoff::new(self.settings.first_pause)
    }

    fn agent_for(&self, url: &str) -> Result<Agent, Failure> {
        let uri: Uri = url.parse().map_err(Failure::permanent)?;
        let proxy = proxy::choose(&uri, |name| std::env::var(name).ok()).map_err(Failure::permanent)?;
        let needs_tls = uri.scheme_str() == Some("https")
            || proxy.as_ref().is_some_and(|proxy| proxy.protocol() == ProxyProtocol::Https);
        let (key, mut agents) = ((proxy, needs_tls), self.agents.lock().unwrap_or_else(PoisonError::into_inner));
        if let Some(agent) = agents.get(&key) {
            return Ok(agent.clone());
        }
        let user_agent = match &self.settings.contact {
            Some(Contact(contact)) if !contact.is_empty() => format!("{PRODUCT} ({contact})"),
            _ => PRODUCT.to_owned(),
        };
        let timeout = Some(self.settings.timeout);
        let mut config = Agent::config_builder()
            .proxy(key.0.clone())
            .user_agent(user_agent)
            // Ranges and checksums refer to the bytes as stored, so the server must not compress them again.
            .accept_encoding("identity")
            .http_status_as_error(false)
            .max_redirects(0)
            .timeout_resolve(timeout)
            .timeout_connect(Some(CONNECT_TIME))
            .timeout_per_read(timeout)
            .timeout_per_write(timeout);
        if needs_tls {
            config = config.tls_config(tls::config().map_err(Failure::permanent)?);
        }
        Ok(agents.entry(key).or_insert(config.build().new_agent()).clone())
    }

    /// Makes one GET request, and returns the response whatever its status. Redirects are followed here and not by
    /// `ureq`, because each may need another proxy.
    pub(crate) fn get(&self, url: &str, headers: &[(&str, String)]) -> Result<Response<Body>, Failure> {
        let mut url = url.to_owned();
        for _ in 0..=MOST_REDIRECTS {
            // Do not keep the connection: requests are so far apart that the server would often have closed it.
            let request = self.agent_for(&url)?.get(&url).header("connection", "close");
            let response =
                headers.iter().fold(request, |request, (name, value)| request.header(*name, value)).call()?;
            let Some(location) = header(&response, "location").filter(|_| response.status().is_redirection()) else {
                return Ok(response);
            };
            url = Iri::parse_unchecked(url).resolve_unchecked(location).into_inner();
        }
        Err(Failure::permanent("the server redirects without end"))
    }

    /// Posts a form, and returns the response whatever its status. Redirects are not followed, as they might carry
    /// credentials elsewhere.
    pub(crate) fn post_form(
        &self,
        url: &str,
        headers: &[(&str, String)],
        form: &str,
    ) -> Result<Response<Body>, Failure> {
        let request = self.agent_for(url)?.post(url).content_type("application/x-www-form-urlencoded");
        Ok(headers.iter().fold(request, |request, (name, value)| request.header(*name, value)).send(form)?)
    }

    /// One attempt to post JSON. It succeeds only if the whole reply arrives, has a 2xx status and reports no error.
    /// Redirects are not followed.
    pub fn post_json(&self, url: &str, bearer_token: Option<&str>, body: &str) -> Result<(), Failure> {
        let mut request = self.agent_for(url)?.post(url).content_type("application/json");
        if let Some(token) = bearer_token {
            request = request.header("authorization", format!("Bearer {token}"));
        }
        let mut response = request.config().timeout_global(Some(POST_TIME)).build().send(body)?;
        if !response.status().is_success() {
            return Err(Failure::of_status(&response));
        }
        match reply::error_in(&mut response)? {
            Some(error) => Err(Failure::of_response(&response, format!("the server reported an error: {error}"))),
            None => Ok(()),
        }
    }
}
