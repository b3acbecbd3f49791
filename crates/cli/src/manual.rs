//! `wikimill completions` and `wikimill man`, both made from the definitions that `--help` shows.

use std::io::{self, Write};
use std::path::{Path, PathBuf};

use clap::Command;
use clap_complete::Shell;
use clap_mangen::Man;
use clap_mangen::roff::{Roff, roman};
use wikimill_disk::IoContext;
use wikimill_operations::Result;

use super::exit::Outcome;
use super::output::Output;

/// Prints the script that lets a shell complete commands and options.
#[derive(clap::Args)]
#[command(after_help = "Example:\n  wikimill completions bash > ~/.wikimill.bash")]
pub struct CompletionsArgs {
    /// The shell that will read it
    shell: Shell,
}

pub fn completions(args: CompletionsArgs, mut definition: Command) -> Result<Outcome> {
    // The generator panics at a closed pipe.
    let (mut script, mut output) = (Vec::new(), Output::create(None)?);
    clap_complete::generate(args.shell, &mut definition, "wikimill", &mut script);
    output.write_all(&script)?;
    output.finish().map(|()| Outcome::Done)
}

/// Prints the man page, or writes one for every command.
#[derive(clap::Args)]
#[command(after_help = "Example:\n  wikimill man -o ~/.local/share/man/man1")]
pub struct ManArgs {
    /// The directory for all pages, created if need be [default: only wikimill(1), on standard output]
    #[arg(short, long, value_name = "DIR")]
    output: Option<PathBuf>,
}

pub fn man(args: ManArgs, definition: Command) -> Result<Outcome> {
    let (mut command, mut output) = (definition.disable_help_subcommand(true), Output::create(None)?);
    command.build();
    match args.output {
        Some(directory) => {
            wikimill_disk::protect::check_directory(&directory)?;
            std::fs::create_dir_all(&directory).at(&directory)?;
            write_pages(&command, &directory)?;
        }
        None => output.write_all(&page(&command)?.1)?,
    }
    output.finish().map(|()| Outcome::Done)
}

fn write_pages(command: &Command, directory: &Path) -> Result<()> {
    let (name, text) = page(command)?;
    let mut output = Output::create(Some(&directory.join(name)))?;
    output.write_all(&text)?;
    output.finish()?;
    command.get_subcommands().try_for_each(|command| write_pages(command, directory))
}

/// The file's name and text. The examples get a section whose lines are not filled.
fn page(command: &Command) -> io::Result<(String, Vec<u8>)> {
    let man =
        Man::new(command.clone().after_help(None::<&str>)).source(concat!("wikimill ", env!("CARGO_PKG_VERSION")));
    let (mut text, mut examples) = (Vec::new(), Roff::new());
    man.render(&mut text)?;
    examples.control("SH", ["EXAMPLES"]).control("nf", []);
    examples.text([roman(command.get_after_help().map(ToString::to_string).unwrap_or_default())]);
    examples.to_writer(&mut text).map(|()| (man.get_filename(), text))
}
