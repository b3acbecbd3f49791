//! The options that choose entities, and the progress of reading them.

use std::path::PathBuf;
use std::sync::Mutex;

use wikimill_disk::Resources;
use wikimill_query::Control;
use wikimill_query::spec::Definition;

use super::progress::Progress;

#[derive(clap::Args)]
#[command(next_help_heading = "Choosing entities")]
pub struct SelectionArgs {
    /// Instances of this class or of its subclasses; repeat it for any of several
    #[arg(long, value_name = "Q515")]
    class: Vec<String>,
    /// Such as 'P17=Q30 and P1082>100000', enwiki or 'not P576'; repeat it to require several
    #[arg(long = "where", value_name = "CONDITION")]
    conditions: Vec<String>,
    /// Only the ids in this list or CSV file; - is standard input
    #[arg(long, value_name = "FILE")]
    ids: Option<PathBuf>,
    /// The header of the column that has the ids, if several could
    #[arg(long, value_name = "NAME", requires = "ids")]
    ids_column: Option<String>,
    /// Only the first N entities, in order of id
    #[arg(long, value_name = "N")]
    limit: Option<u64>,
    /// Count only best-rank statements, or all that are not deprecated [default: best, but all of P31 for --class]
    #[arg(long, value_name = "best|all", value_parser = ["best", "all"], hide_possible_values = true)]
    ranks: Option<String>,
}

impl SelectionArgs {
    /// Ask it for its `selection`, or add columns and ask for its `request`.
    pub fn definition(self) -> Definition {
        let Self { class, conditions, ids, ids_column, limit, ranks } = self;
        Definition { class, conditions, ids, ids_column, limit, ranks, ..Definition::default() }
    }
}

/// Runs work on a table with a bar for each of its phases.
pub fn with_control<T>(resources: Resources, work: impl FnOnce(&Control<'_>) -> T) -> T {
    let shown: Mutex<Option<((&str, u64), Progress)>> = Mutex::new(None);
    let observe = |wikimill_query::Progress { phase, done, total }| {
        let Ok(mut shown) = shown.lock() else { return false };
        shown.take_if(|(current, _)| *current != (phase, total) || done >= total);
        if done < total {
            let known = Some(total).filter(|&total| total != wikimill_query::Progress::UNKNOWN);
            let things = if known.is_some() { "entities" } else { "rows" };
            shown.get_or_insert_with(|| ((phase, total), Progress::count(phase, known, things))).1.set(done);
        }
        true
    };
    work(&Control { resources, observe: &observe })
}
