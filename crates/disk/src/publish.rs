//! Makes finished files visible all at once, and durably.

use std::fs::{self, File};
use std::io::{self, Read, Write};
use std::path::Path;

use serde::Serialize;
use serde::de::DeserializeOwned;
use tempfile::{NamedTempFile, TempDir};
use xxhash_rust::xxh3::xxh3_64;

use crate::{Error, IoContext, Result};

/// The directory that holds `path`.
pub fn parent_of(path: &Path) -> &Path {
    path.parent().filter(|parent| !parent.as_os_str().is_empty()).unwrap_or(Path::new("."))
}

/// A file that takes the name `path` only on [`commit`], and vanishes if dropped before. It has the permissions of
/// the file that it will replace.
pub fn draft(path: &Path) -> Result<NamedTempFile> {
    let mut options = File::options();
    options.read(true).write(true).create_new(true);
    // Keep the draft private until it has the permissions of the old file.
    #[cfg(unix)]
    if path.exists() {
        std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
    }
    let open = |draft: &Path| options.open(draft);
    let draft = tempfile::Builder::new().prefix(".wikimill-").make_in(parent_of(path), open).at(path)?;
    copy_permissions(path, draft.path());
    Ok(draft)
}

/// Gives `new` the permissions, group and owner of `old`, if that exists, as far as this user and file system can.
pub fn copy_permissions(old: &Path, new: &Path) {
    #[cfg(unix)]
    if let Ok(old) = fs::metadata(old) {
        use std::os::unix::fs::{MetadataExt, PermissionsExt, chown};
        let mut mode = old.mode() & if old.is_dir() { 0o7777 } else { 0o777 };
        if chown(new, Some(old.uid()), Some(old.gid())).or_else(|_| chown(new, None, Some(old.gid()))).is_err() {
            // The file now belongs to another group, which must get no more rights than "others" had.
            mode &= !0o070 | (mode & 0o007) << 3;
        }
        let _ = fs::set_permissions(new, fs::Permissions::from_mode(mode));
    }
    #[cfg(not(unix))]
    let _ = (old, new);
}

/// Syncs a [`draft`] and renames it over `path`.
pub fn commit(draft: NamedTempFile, path: &Path) -> Result<()> {
    draft.as_file().sync_all().at(path)?;
    draft.persist(path).map_err(io::Error::from).at(path)?;
    sync_directory(parent_of(path))
}

/// A directory that takes the name `path` only on [`commit_directory`], and vanishes if dropped before. It has the
/// permissions of the directory that it will replace.
pub fn draft_directory(path: &Path) -> Result<TempDir> {
    let draft = TempDir::with_prefix_in(".wikimill-", parent_of(path)).at(path)?;
    copy_permissions(path, draft.path());
    Ok(draft)
}

/// Syncs a [`draft_directory`] and its files, and puts it in the place of `path`, whose content is deleted.
pub fn commit_directory(draft: TempDir, path: &Path) -> Result<()> {
    fs::read_dir(&draft).at(path)?.try_for_each(|entry| sync_file(&entry.at(path)?.path()))?;
    sync_directory(draft.path())?;
    if !path.exists() {
        fs::rename(&draft, path).at(path)?;
    } else if exchange(draft.path(), path).is_err() {
        // Not every file system can exchange two names. There `path` is absent for a moment, but never incomplete.
        let aside = draft_directory(path)?;
        let old = aside.path().join("old");
        fs::rename(path, &old).at(path)?;
        if let Err(error) = fs::rename(&draft, path) {
            if fs::rename(&old, path).is_err() {
                _ = aside.keep();
            }
            return Err(error).at(path);
        }
    }
    sync_directory(parent_of(path))
}

#[cfg(any(target_os = "linux", target_os = "macos"))]
fn exchange(a: &Path, b: &Path) -> io::Result<()> {
    use rustix::fs::{CWD, RenameFlags, renameat_with};
    Ok(renameat_with(CWD, a, CWD, b, RenameFlags::EXCHANGE)?)
}

#[cfg(not(any(target_os = "linux", target_os = "macos")))]
fn exchange(_: &Path, _: &Path) -> io::Result<()> {
    Err(io::ErrorKind::Unsupported.into())
}

/// Whether a directory is on another device than its parent, so that it cannot be renamed.
pub fn is_mount_point(directory: &Path) -> bool {
    #[cfg(unix)]
    let device = |path: &Path| path.metadata().ok().map(|found| std::os::unix::fs::MetadataExt::dev(&found));
    #[cfg(not(unix))]
    let device = |_: &Path| ();
    device(directory) != device(parent_of(directory))
}

/// Makes the directory's entries durable.
pub fn sync_directory(path: &Path) -> Result<()> {
    if cfg!(unix) { File::open(path).and_then(|directory| directory.sync_all()).at(path) } else { Ok(()) }
}

/// Makes a file's content durable.
pub fn sync_file(path: &Path) -> Result<()> {
    File::options().append(true).open(path).and_then(|file| file.sync_data()).at(path)
}

/// The name and version that open a manifest.
#[derive(Clone, Copy, Debug)]
pub struct Format {
    pub name: &'static str,
    pub version: u32,
}

/// Why a manifest could not be read.
#[derive(Debug, thiserror::Error)]
pub enum ManifestError {
    #[error("{} is no {name} manifest", path.display())]
    Foreign { path: std::path::PathBuf, name: &'static str },
    #[error("{} has {name} format version {found}, and this wikimill reads version {supported}; upgrade wikimill", path.display())]
    Version { path: std::path::PathBuf, name: &'static str, found: u32, supported: u32 },
    #[error(transparent)]
    Disk(#[from] Error),
}

impl Format {
    /// Whether the file at `path` starts like a manifest of this format, in any version.
    pub fn begins(self, path: &Path) -> bool {
        starts_with_name(path, self.name)
    }

    /// Atomically replaces `path` with one line of name, version and checksum, then `content` as JSON.
    pub fn write_manifest(self, path: &Path, content: &impl Serialize) -> Result<()> {
        let body = serde_json::to_string(content).map_err(io::Error::from).at(path)? + "\n";
        let text = format!("{} {} {:016x}\n{body}", self.name, self.version, xxh3_64(body.as_bytes()));
        let mut file = draft(path)?;
        file.write_all(text.as_bytes()).at(path)?;
        commit(file, path)
    }

    pub fn read_manifest<T: DeserializeOwned>(self, path: &Path) -> Result<T, ManifestError> {
        self.read_manifest_since(self.version, path)
    }

    /// For a format whose versions after `oldest` only add optional fields.
    pub fn read_manifest_since<T: DeserializeOwned>(self, oldest: u32, path: &Path) -> Result<T, ManifestError> {
        let bytes = fs::read(path).at(path)?;
        let name = self.name;
        let Some(rest) = bytes.strip_prefix(format!("{name} ").as_bytes()) else {
            return Err(ManifestError::Foreign { path: path.to_owned(), name });
        };
        let parts = str::from_utf8(rest).ok().and_then(|rest| {
            let (version, rest) = rest.split_once(' ')?;
            Some((version.parse::<u32>().ok()?, rest.split_once('\n')?))
        });
        let (found, (checksum, body)) = parts.ok_or_else(|| Error::damaged(path, "it is unreadable"))?;
        if !(oldest..=self.version).contains(&found) {
            return Err(ManifestError::Version { path: path.to_owned(), name, found, supported: self.version });
        }
        if checksum != format!("{:016x}", xxh3_64(body.as_bytes())) {
            return Err(Error::damaged(path, "its checksum is wrong").into());
        }
        Ok(serde_json::from_str(body).map_err(|error| Error::damaged(path, error))?)
    }
}

/// Whether the file at `path` starts like a manifest of the format called `name`.
pub(crate) fn starts_with_name(path: &Path, name: &str) -> bool {
    let mut start = vec![0; name.len() + 1];
    File::open(path).and_then(|mut file| file.read_exact(&mut start)).is_ok() && start == format!("{name} ").as_bytes()
}
