//! The options of every command that uses the network.

use wikimill_net::{Client, Contact, Settings};

#[derive(clap::Args)]
pub struct NetworkArgs {
    /// Your e-mail address or URL, which Wikimedia asks for in the User-Agent
    #[arg(long, value_name = "ADDRESS", env = "WIKIMILL_CONTACT")]
    contact: Option<Contact>,
}

impl NetworkArgs {
    pub fn client(&self) -> Client {
        Client::new(Settings { contact: self.contact.clone(), ..Settings::default() })
    }
}
