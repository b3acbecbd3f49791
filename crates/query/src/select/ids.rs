//! Lists of ids as people save them: one a line, or a column of a CSV or TSV file.

mod rows;

use std::collections::VecDeque;
use std::io::BufRead;

use rows::{Row, Rows};
use wikimill_model::EntityId;
use wikimill_model::text::shortened;

use super::id_set::IdSet;
use crate::{Error, QueryError, Result};

/// The names that settle which column has the ids, where several could.
const ID_HEADERS: [&str; 6] = ["id", "qid", "item", "entity", "wikidata", "wikidata_id"];

/// The most lines without an id that a list may start with.
const HEADING_LINES: usize = 4;

/// How many rows are read before the layout is judged, unless they take this much memory first.
const SAMPLE_ROWS: usize = 1000;
const SAMPLE_BYTES: usize = 32 << 20;

const AMBIGUOUS: &str =
    " has ids in several columns; name one by its header with --ids-column, or put one id on each line";

/// Where the ids are.
#[derive(Clone, Copy, PartialEq)]
enum Choice {
    Everywhere,
    Named(usize),
    /// The only column with ids so far.
    Guessed(usize),
}

/// Reads the ids in a list. `name` is for messages, and `column` is the header of the column to read, if the user gave one.
///
/// Without it, the column is the only one that holds ids, or else the one with a usual name such as `id`.
pub fn read_ids(input: impl BufRead, name: &str, column: Option<&str>) -> Result<IdSet> {
    let refuse = |message: String| Error::Unanswerable(QueryError::new(format!("{name}{}", shortened(&message, 1000))));
    let mut rows = Rows::new(input).map_err(refuse)?;
    let next_row = |rows: &mut Rows<_>| {
        rows.find(|row| !matches!(row, Ok((_, cells)) if filled(cells) == 0)).transpose().map_err(refuse)
    };
    let (mut sample, mut plain_rows, mut bytes) = (VecDeque::new(), 0, 0);
    while plain_rows < SAMPLE_ROWS
        && bytes < SAMPLE_BYTES
        && let Some(record) = next_row(&mut rows)?
    {
        plain_rows += usize::from(!has_hash(&record.1));
        bytes += record.1.iter().map(|cell| size_of::<String>() + cell.len()).sum::<usize>();
        sample.push_back(record);
    }

    // In a table, a row may start with a label such as #MeToo.
    let mut telling = sample.iter().filter(|(_, cells)| plain_rows == 0 || !has_hash(cells));
    let is_list = telling.all(|(_, cells)| filled(&cells[1..]) == 0);
    let is_comment = |cells: &[String]| is_list && has_hash(cells);
    sample.retain(|(_, cells)| !is_comment(cells));
    let header = take_header(&mut sample, column);
    let choice = choose_column(header.as_deref(), sample.make_contiguous(), column).map_err(refuse)?;

    let mut ids = IdSet::default();
    loop {
        if sample.is_empty() && matches!(choice, Choice::Everywhere | Choice::Named(0) | Choice::Guessed(0)) {
            rows.take_bare_ids(|id| ids.insert(id));
        }
        let Some((line, cells)) = sample.pop_front().map_or_else(|| next_row(&mut rows), |row| Ok(Some(row)))? else {
            break;
        };
        let chosen = match choice {
            _ if is_comment(&cells) => continue,
            Choice::Guessed(index) if cells.iter().enumerate().any(|(at, cell)| at != index && holds_ids(cell)) => {
                return Err(refuse(format!(":{line}{AMBIGUOUS}")));
            }
            Choice::Named(index) | Choice::Guessed(index) => cells.get(index..=index).unwrap_or_default(),
            Choice::Everywhere => &cells[..],
        };
        for cell in chosen {
            for word in words(cell).chain(cell.starts_with('#').then_some(cell.as_str())) {
                ids.insert(word.parse().map_err(|error| refuse(format!(":{line}: {error}")))?);
            }
        }
    }
    Ok(ids)
}

fn has_hash(cells: &[String]) -> bool {
    cells[0].starts_with('#')
}

fn filled(cells: &[String]) -> usize {
    cells.iter().filter(|cell| !cell.is_empty()).count()
}

/// Removes the header from the start of `rows`, with the titles and comments above it.
fn take_header(rows: &mut VecDeque<Row>, column: Option<&str>) -> Option<Vec<String>> {
    let has_only_hashes = rows.iter().all(|(_, cells)| has_hash(cells));
    let plain = rows.iter().filter(|(_, cells)| has_only_hashes || !has_hash(cells));
    let widths: Vec<usize> = plain.map(|(_, cells)| cells.len()).filter(|&width| width > 1).collect();
    let is_comment = |(_, cells): &Row| has_hash(cells) && !widths.contains(&cells.len());
    let names_column =
        |cells: &[String]| cells.iter().any(|name| column.map_or_else(|| is_id_header(name), |column| name == column));

    // Only the line before the first ids can be told from a title.
    let mut header: Option<Vec<String>> = None;
    for _ in 0..HEADING_LINES {
        let may_be_title = header.as_deref().is_none_or(|names| filled(names) <= 1);
        while may_be_title && rows.front().is_some_and(is_comment) {
            rows.pop_front();
        }
        let is_settled = header.as_deref().is_some_and(names_column);
        let Some((_, cells)) = rows.front().filter(|(_, cells)| !is_settled && is_header(cells, column)) else { break };
        // Under a header of several columns, a row without an id is data.
        if may_be_title || header.as_deref().is_some_and(has_hash) && names_column(cells) {
            header = Some(cells.clone());
        }
        rows.pop_front();
    }
    header
}

/// A cell may hold several ids, as wikimill's own lists do, and a comment after them. In TSV it may keep quotes.
fn words(cell: &str) -> impl Iterator<Item = &str> {
    let words = cell.split(|character: char| character.is_whitespace() || "|,;\"".contains(character));
    words.filter(|word| !word.is_empty() && *word != "\\N").take_while(|word| !word.starts_with('#'))
}

fn holds_ids(cell: &str) -> bool {
    words(cell).next().is_some() && words(cell).all(|word| word.parse::<EntityId>().is_ok())
}

/// A header may name columns after properties, as in `id,P17`, and a mistyped id is no header.
fn is_header(cells: &[String], column: Option<&str>) -> bool {
    let is_id = |cell: &String| words(cell).next().is_some_and(|word| word.parse::<EntityId>().is_ok());
    let is_property = |cell: &String| cell.starts_with(['P', 'p']) && cells.len() > 1;
    let looks_like_id = |cell: &String| matches!(cell.as_bytes(), [b'Q' | b'q', b'0'..=b'9', ..] | [b'0'..=b'9', ..]);
    let is_data =
        |cell: &String| if is_id(cell) { !is_property(cell) } else { looks_like_id(cell) && cells.len() == 1 };
    column.is_some()
        || !cells.iter().any(is_data) && (!cells.iter().any(is_id) || cells.iter().any(|cell| is_id_header(cell)))
}

fn is_id_header(cell: &str) -> bool {
    ID_HEADERS.iter().any(|name| name.eq_ignore_ascii_case(cell.trim_start_matches('?')))
}

fn choose_column(header: Option<&[String]>, rows: &[Row], wanted: Option<&str>) -> Result<Choice, String> {
    let names = header.unwrap_or_default();
    if let Some(wanted) = wanted {
        let index = names.iter().position(|name| name == wanted);
        return index.map(Choice::Named).ok_or_else(|| format!(" has no column {wanted:?}, only {names:?}"));
    }
    let named: Vec<usize> = (0..names.len()).filter(|&index| is_id_header(&names[index])).collect();
    let Some(width) = rows.iter().map(|(_, cells)| cells.len()).max() else {
        return match named.first() {
            Some(&index) => Ok(Choice::Named(index)),
            None if header.is_none() => Ok(Choice::Everywhere),
            None => Err(format!(" has no entity id such as Q42, only {names:?}")),
        };
    };
    let cells_of = |index: usize| rows.iter().filter_map(move |(_, cells)| cells.get(index));
    let with_ids: Vec<usize> = (0..width).filter(|&index| cells_of(index).any(|cell| holds_ids(cell))).collect();
    let named_with_ids = Vec::from_iter(named.iter().copied().filter(|index| with_ids.binary_search(index).is_ok()));
    let named_but_empty = named.iter().find(|&&index| cells_of(index).all(|cell| words(cell).next().is_none()));
    let is_one_line = matches!(rows, [(_, cells)] if filled(cells) == with_ids.len());
    match (&named_with_ids[..], named_but_empty, &with_ids[..]) {
        (&[index], ..) | ([], Some(&index), _) if names.len() > 1 => Ok(Choice::Named(index)),
        _ if names.len() <= 1 && (width == 1 || is_one_line) => Ok(Choice::Everywhere),
        (.., &[index]) => Ok(Choice::Guessed(index)),
        (.., []) => {
            Err(" has no entity id such as Q42 in its first rows; name their column with --ids-column".to_owned())
        }
        _ => Err(AMBIGUOUS.to_owned()),
    }
}
