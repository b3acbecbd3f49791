//! The files that the running command reads, which none of its outputs may replace.
//!
//! Every argument of type `PathBuf` counts as an input unless it is named here, so a new command is safe by default.

use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard, PoisonError};

use clap::ArgMatches;
use wikimill_disk::protect;
use wikimill_operations::{Error, Result};
use wikimill_store::Store;

/// The arguments that name something to write.
const OUTPUTS: [&str; 4] = ["output", "report", "rejects", "temp_dir"];

static INPUTS: Mutex<Vec<PathBuf>> = Mutex::new(Vec::new());

fn inputs() -> MutexGuard<'static, Vec<PathBuf>> {
    INPUTS.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Takes note of the command line's inputs, and checks what is not written through `Output`.
pub fn register(mut matches: &ArgMatches) -> Result<()> {
    while let Some((_, subcommand)) = matches.subcommand() {
        matches = subcommand;
    }
    let paths = |id: &str| matches.try_get_many::<PathBuf>(id).ok().flatten().into_iter().flatten();
    let read = matches.ids().filter(|id| !OUTPUTS.contains(&id.as_str())).flat_map(|id| paths(id.as_str()));
    *inputs() = read.cloned().chain(["-".into()]).collect();
    for rejects in paths("rejects") {
        protect::check_rejects(rejects, &inputs())?;
        if paths("output").any(|output| is_same_place(output, rejects)) {
            return Err(Error::request("the results would replace the rejected lines; give each a file"));
        }
    }
    Ok(())
}

/// Adds an input that another input names, such as a spec file's list of ids.
pub fn add_input(path: &Path) {
    inputs().push(path.to_owned());
}

/// The first of the inputs that opens as a store.
pub fn store() -> Option<Store> {
    inputs().iter().filter(|path| Store::is_at(path)).find_map(|path| Store::open(path).ok())
}

/// Refuses a file that must not be written. `None` is standard output.
pub fn check_output(path: Option<&Path>) -> wikimill_disk::Result<()> {
    match path {
        Some(path) => protect::check_file(path, &inputs()),
        None => protect::check_standard_output(&inputs()),
    }
}

pub fn is_same_place(a: &Path, b: &Path) -> bool {
    protect::real_path(a) == protect::real_path(b)
}
