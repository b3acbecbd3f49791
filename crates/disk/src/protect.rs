//! Keeps an output that the user names from destroying the job's inputs, a store or a wikis directory.

use std::fs::{self};
use std::path::{Component, Path, PathBuf};

use same_file::Handle;

use crate::publish::{parent_of, starts_with_name};
use crate::{Error, Result};

/// How to recognise wikimill's directories: a marker file's name, the name of its format, and what error messages
/// call the directory.
const MARKER_FILES: [(&str, &str, &str); 4] = [
    ("manifest", "wikimill-store", "store"),
    ("head", "wikimill-wikis", "wikis directory"),
    ("part", "wikimill-part", "part"),
    ("checkpoint", "wikimill-checkpoint", "unfinished store"),
];

/// No format gives these extensions to a file at the top of its directory, so users may keep their own there.
const USERS_EXTENSIONS: &str =
    "bz2 csv db geojson gz html json jsonl ndjson nt parquet sql sqlite sqlite3 tab tsv ttl txt zst";

/// As many symbolic links as Linux follows.
const MAX_LINKS: usize = 40;

/// Refuses `path` as a file to write if it is one of `inputs`, or belongs to a store or a wikis directory.
///
/// `inputs` are the files and directories that the job reads, with `-` for standard input. Files are compared by
/// identity, so no link or other spelling of a path gets past.
pub fn check_file(path: &Path, inputs: &[PathBuf]) -> Result<()> {
    if path.is_dir() {
        return Err(protected(path, "it is a directory".to_owned()));
    }
    // A store's file may be a symbolic link to another disk, so check the link's location as well as its target's.
    let link = real_path(parent_of(path)).join(path.file_name().unwrap_or_default());
    [link, real_path(path)].iter().try_for_each(|place| match owner(place) {
        Some((directory, kind)) if !is_users_file(place, directory) => Err(belongs(path, kind, directory)),
        _ => Ok(()),
    })?;
    check_inputs(path, inputs)
}

/// As [`check_file`], for a file that rejected lines are appended to. It also allows a file in the `rejected` folder of
/// a wikis directory.
pub fn check_rejects(path: &Path, inputs: &[PathBuf]) -> Result<()> {
    let place = real_path(path);
    // Appending would also change the file under its other names, and there is no way to find those.
    #[cfg(unix)]
    if place.metadata().is_ok_and(|found| found.is_file() && std::os::unix::fs::MetadataExt::nlink(&found) > 1) {
        return Err(protected(path, "it is a hard link, and the other file would change too".to_owned()));
    }
    if owner(&place).is_some_and(|(directory, _)| parent_of(&place) == directory.join("rejected")) {
        return check_inputs(path, &Vec::from_iter(inputs.iter().filter(|input| !input.is_dir()).cloned()));
    }
    check_file(path, inputs)
}

/// Refuses `path` as a directory to fill if it is inside a store or a wikis directory.
pub fn check_directory(path: &Path) -> Result<()> {
    owner(&real_path(path)).map_or(Ok(()), |(directory, kind)| Err(belongs(path, kind, directory)))
}

/// Refuses a standard output that the shell has redirected to one of the files in `inputs`.
pub fn check_standard_output(inputs: &[PathBuf]) -> Result<()> {
    only_file(Handle::stdout()).map_or(Ok(()), |output| check_identity(Path::new("standard output"), &output, inputs))
}

/// The absolute path without links or `..`, for a file that need not exist, nor its directory.
pub fn real_path(path: &Path) -> PathBuf {
    fn resolve(mut real: PathBuf, path: &Path, links_left: &mut usize) -> PathBuf {
        for component in path.components() {
            match component {
                Component::CurDir => {}
                Component::ParentDir => _ = real.pop(),
                _ => real.push(component),
            }
            if let Ok(existing) = real.canonicalize() {
                real = existing;
            } else if let Some(target) = real.read_link().ok().filter(|_| *links_left > 0) {
                *links_left -= 1;
                real = resolve(parent_of(&real).to_owned(), &target, links_left);
            }
        }
        real
    }
    resolve(Path::new(".").canonicalize().unwrap_or_default(), path, &mut { MAX_LINKS })
}

fn protected(path: &Path, why: String) -> Error {
    Error::Protected { path: path.to_owned(), why }
}

fn belongs(path: &Path, kind: &str, directory: &Path) -> Error {
    protected(path, format!("it would be part of the {kind} {}", directory.display()))
}

fn check_inputs(path: &Path, inputs: &[PathBuf]) -> Result<()> {
    identity(&real_path(path)).map_or(Ok(()), |output| check_identity(path, &output, inputs))
}

fn check_identity(name: &Path, output: &Handle, inputs: &[PathBuf]) -> Result<()> {
    for input in inputs {
        if input == Path::new("-") {
            if only_file(Handle::stdin()).as_ref() == Some(output) {
                return Err(protected(name, "it is an input, on standard input".to_owned()));
            }
        } else if identity(input).as_ref() == Some(output) {
            return Err(protected(name, format!("it is an input, {}", input.display())));
        } else if let Some(kind) = kind_of(input).filter(|_| holds(input, input, output)) {
            return Err(belongs(name, kind, input));
        }
    }
    Ok(())
}

/// Identifies a regular file. Other kinds give `None`: opening a named pipe would block, and a terminal may be both
/// input and output.
fn identity(path: &Path) -> Option<Handle> {
    path.is_file().then(|| Handle::from_path(path).ok()).flatten()
}

fn only_file(handle: std::io::Result<Handle>) -> Option<Handle> {
    handle.ok().filter(|handle| handle.as_file().metadata().is_ok_and(|found| found.is_file()))
}

/// Whether `directory` or a folder below it holds `file`, under any name. The user's own files in `top` do not count.
fn holds(top: &Path, directory: &Path, file: &Handle) -> bool {
    fs::read_dir(directory).into_iter().flatten().flatten().any(|entry| {
        let path = entry.path();
        if entry.file_type().is_ok_and(|kind| kind.is_dir()) {
            return holds(top, &path, file);
        }
        !is_users_file(&path, top) && identity(&path).as_ref() == Some(file)
    })
}

/// The nearest store, part or wikis directory that contains `place`, and what kind it is.
fn owner(place: &Path) -> Option<(&Path, &'static str)> {
    place.ancestors().skip(1).find_map(|directory| Some((directory, kind_of(directory)?)))
}

fn kind_of(directory: &Path) -> Option<&'static str> {
    let is_marked = |marker: PathBuf, format| marker.is_file() && starts_with_name(&marker, format);
    MARKER_FILES.iter().find(|(marker, format, _)| is_marked(directory.join(marker), format)).map(|&(.., kind)| kind)
}

fn is_users_file(path: &Path, directory: &Path) -> bool {
    let extension = path.extension().unwrap_or_default();
    parent_of(path) == directory && USERS_EXTENSIONS.split(' ').any(|known| extension.eq_ignore_ascii_case(known))
}
