//! The in-process side of `scripts/compare.py`. Each command prints its results as JSON, or else its data.

mod api;
mod convert;
mod lookups;
mod usage;

fn main() -> anyhow::Result<()> {
    let arguments = Vec::from_iter(std::env::args().skip(1));
    let results = match &Vec::from_iter(arguments.iter().map(String::as_str))[..] {
        ["api", rest @ ..] => api::run(rest)?,
        ["convert", rest @ ..] => convert::run(rest)?,
        ["lookups", rest @ ..] => lookups::run(rest)?,
        ["usage", rest @ ..] => usage::run(rest)?,
        _ => anyhow::bail!("the groups of commands are api, convert, lookups and usage"),
    };
    if !results.is_null() {
        println!("{results}");
    }
    Ok(())
}
