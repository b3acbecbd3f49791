//! The checksums that Wikimedia publishes.

use md5::{Digest, Md5};
use sha1::Sha1;

/// The running checksum of a download.
#[derive(Clone)]
pub enum Hasher {
    Sha1(Sha1),
    Md5(Md5),
}

impl Hasher {
    /// Each algorithm with the name of its checksum list, the preferred one first.
    pub fn kinds() -> [(&'static str, Self); 2] {
        [("sha1sums.txt", Self::Sha1(Sha1::new())), ("md5sums.txt", Self::Md5(Md5::new()))]
    }

    pub fn update(&mut self, bytes: &[u8]) {
        match self {
            Self::Sha1(hasher) => hasher.update(bytes),
            Self::Md5(hasher) => hasher.update(bytes),
        }
    }

    /// The checksum of the bytes so far, in lower case.
    pub fn hex(&self) -> String {
        let bytes = match self.clone() {
            Self::Sha1(hasher) => hasher.finalize().to_vec(),
            Self::Md5(hasher) => hasher.finalize().to_vec(),
        };
        bytes.iter().map(|byte| format!("{byte:02x}")).collect()
    }

    /// The checksums of this kind and their file names, from a list as `sha1sum` writes it.
    pub fn entries<'a>(&self, list: &'a str) -> impl Iterator<Item = (&'a str, &'a str)> {
        let length = self.hex().len();
        let entries = list.lines().filter_map(|line| line.trim().split_once(char::is_whitespace));
        entries
            .filter(move |(sum, _)| sum.len() == length && sum.bytes().all(|byte| byte.is_ascii_hexdigit()))
            .map(|(sum, name)| (sum, name.trim_start().trim_start_matches('*').trim_start_matches("./")))
    }
}
