//! `wikimill serve`

use std::path::PathBuf;
use std::time::Duration;

use bytesize::ByteSize;
use wikimill_operations::{Error, Result};
use wikimill_serve::{Config, Limits, Server};

use super::exit::Outcome;
use super::options::Threads;
use super::wikis::LimitArgs;

/// Serves look-ups, tables and usage over HTTP, with a web page.
///
/// /openapi.json describes the routes. When `convert --force` replaces the store, the server switches to the new one
/// by itself. Ctrl-C and SIGTERM let requests finish.
#[derive(clap::Args)]
#[command(
    group = clap::ArgGroup::new("source").args(["store", "wikis"]).required(true).multiple(true),
    after_help = "Example:\n  wikimill serve --store wd --wikis wikis"
)]
pub struct Args {
    /// A store, for entities, titles and tables
    #[arg(long)]
    store: Option<PathBuf>,
    /// A wikis directory, for usage, redirects and outboxes
    #[arg(long)]
    wikis: Option<PathBuf>,
    /// The address and port; port 0 picks a free one
    #[arg(long, value_name = "ADDRESS", default_value_t = Config::default().listen)]
    listen: String,
    /// Answer to this host name too, besides localhost and IP addresses
    #[arg(long, value_name = "NAME", value_delimiter = ',', value_parser = host_name)]
    allow_host: Vec<String>,
    /// Let the pages of this other origin use the server, such as OpenRefine's `http://127.0.0.1:3333`; * is every site
    #[arg(long, value_name = "ORIGIN", value_delimiter = ',', value_parser = origin)]
    allow_origin: Vec<String>,
    /// Turn writes on, for requests with this bearer token. Other users can see arguments, so prefer the variable
    #[arg(long, env = "WIKIMILL_TOKEN", hide_env_values = true)]
    token: Option<String>,
    #[command(flatten)]
    threads: Threads,
    #[command(flatten)]
    usage_limits: LimitArgs,
    #[command(flatten)]
    limits: RequestLimits,
}

#[derive(clap::Args)]
#[command(next_help_heading = "Limits")]
struct RequestLimits {
    /// The most open connections; past it, the one that has been idle longest is closed
    #[arg(long, value_name = "N", default_value_t = Limits::default().connections as u32, value_parser = clap::value_parser!(u32).range(1..))]
    max_connections: u32,
    /// The largest request body
    #[arg(long, value_name = "SIZE", default_value_t = ByteSize(Limits::default().body_bytes as u64))]
    max_body: ByteSize,
    /// The memory for the bodies of all requests and responses together
    #[arg(long, value_name = "SIZE", default_value_t = ByteSize(Limits::default().body_memory as u64))]
    max_body_memory: ByteSize,
    /// The most keys, updates or changes in one request
    #[arg(long, value_name = "N", default_value_t = Limits::default().batch)]
    max_batch: usize,
    /// The most tables streamed at once
    #[arg(long, value_name = "N", default_value_t = Limits::default().tables)]
    max_tables: usize,
    /// The time for sending a request, and for answering it
    #[arg(long, value_name = "SECONDS", default_value_t = Limits::default().request_time.as_secs_f64(), value_parser = seconds)]
    timeout: f64,
    /// The time for a whole table
    #[arg(long, value_name = "SECONDS", default_value_t = Limits::default().table_time.as_secs_f64(), value_parser = seconds)]
    table_timeout: f64,
}

fn seconds(text: &str) -> Result<f64, &'static str> {
    text.parse().ok().filter(|&seconds| seconds > 0.0 && seconds <= 1e6).ok_or("give a number above 0, up to a million")
}

fn host_name(text: &str) -> Result<String, &'static str> {
    let is_name = !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_alphanumeric() || b".-_".contains(&byte));
    if is_name {
        Ok(text.to_owned())
    } else {
        Err("give a bare name like wikimill.example.org, with no scheme or port")
    }
}

/// As a browser spells it: in lower case, with no path, and without the scheme's own port.
fn origin(text: &str) -> Result<String, &'static str> {
    let text = text.trim().trim_end_matches('/').to_ascii_lowercase();
    let is_host = |host: &str| {
        !host.is_empty() && host.bytes().all(|byte| byte.is_ascii_alphanumeric() || b".-_:[]".contains(&byte))
    };
    match text.split_once("://") {
        None if text == "*" => Ok(text),
        Some(("http", host)) if is_host(host) => Ok(text.strip_suffix(":80").unwrap_or(&text).to_owned()),
        Some(("https", host)) if is_host(host) => Ok(text.strip_suffix(":443").unwrap_or(&text).to_owned()),
        _ => Err("give a scheme, a host and any port, like http://127.0.0.1:3333, with no path"),
    }
}

pub fn run(args: Args) -> Result<Outcome> {
    // An empty variable is an unset one, not a token that anyone can guess.
    let token = args.token.map(|token| token.trim().to_owned()).filter(|token| !token.is_empty());
    if token.as_ref().is_some_and(|token| !token.bytes().all(|byte| byte.is_ascii_graphic())) {
        return Err(Error::request("a token travels in a header, so it has only ASCII and no spaces"));
    }
    let RequestLimits { max_connections, max_body, max_body_memory, max_batch, max_tables, timeout, table_timeout } =
        args.limits;
    let writes = if token.is_some() { "on" } else { "off" };
    let server = Server::bind(Config {
        store: args.store,
        wikis: args.wikis,
        listen: args.listen,
        token,
        hosts: args.allow_host,
        origins: args.allow_origin,
        threads: args.threads.count(),
        usage_limits: args.usage_limits.limits,
        limits: Limits {
            body_bytes: usize::try_from(max_body.0).unwrap_or(usize::MAX),
            body_memory: usize::try_from(max_body_memory.0).unwrap_or(usize::MAX),
            connections: max_connections as usize,
            batch: max_batch,
            tables: max_tables,
            request_time: Duration::from_secs_f64(timeout),
            table_time: Duration::from_secs_f64(table_timeout),
        },
    })?;
    say!("Serving http://{} (writes are {writes})", server.address());
    if !server.address().ip().is_loopback() {
        say!("warning: anyone who can reach this address can read, and nothing is encrypted");
    }
    server.warning().inspect(|warning| say!("warning: {warning}"));
    server.run();
    Ok(Outcome::Done)
}
