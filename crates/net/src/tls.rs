//! Which certificates are trusted.

use std::env;
use std::sync::Arc;

use ureq::tls::{Certificate, RootCerts, TlsConfig};

/// Trusts the certificates that `SSL_CERT_FILE` and `SSL_CERT_DIR` name, or else the system's. A system that has
/// none, such as a bare container, gets Mozilla's.
pub fn config() -> Result<TlsConfig, String> {
    let found = rustls_native_certs::load_native_certs();
    let chosen_by = ["SSL_CERT_FILE", "SSL_CERT_DIR"].into_iter().find(|name| env::var_os(name).is_some());
    let roots = match chosen_by {
        _ if !found.certs.is_empty() => {
            RootCerts::from(found.certs.iter().map(|der| Certificate::from_der(der).to_owned()))
        }
        None => RootCerts::WebPki,
        Some(variable) => {
            let cause = found.errors.first().map_or(String::new(), |error| format!(" ({error})"));
            return Err(format!("{variable} leads to no certificate in PEM format{cause}; correct it or unset it"));
        }
    };
    #[allow(deprecated, reason = "ring lacks post-quantum key exchange, which public data can do without")]
    let cryptography = Arc::new(rustls::crypto::ring::default_provider());
    Ok(TlsConfig::builder().unversioned_rustls_crypto_provider(cryptography).root_certs(roots).build())
}
