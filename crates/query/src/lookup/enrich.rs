//! The columns that `enrich` adds to a user's table: `wikidata_id`, `match`, the requested ones and `candidates`.

use std::sync::{Arc, Mutex};

use wikimill_disk::lock;
use wikimill_model::{EntityId, Lists};
use wikimill_store::Store;

use super::matcher::{Match, MatchCounts, Matcher, Matches};
use crate::syntax::{Step, View};
use crate::{Batch, Control, Evaluator, Field, IdSet, Plan, Request, Result, Selection, Summary, Table};
use crate::{Tally, Type, Value};

/// Makes the added columns for batches of keys. Threads can share it, each through a [`Worker`] of its own.
pub struct Enricher<'a> {
    matcher: Matcher<'a>,
    /// The requested columns.
    table: Table,
    fields: Vec<Field>,
    totals: Mutex<(MatchCounts, Summary)>,
}

impl<'a> Enricher<'a> {
    /// How many fields stand before the requested ones. One more follows them.
    pub const LEADING_FIELDS: usize = 2;

    /// Whether it depends on the matched entities which columns there are. As in any table, quantities that mix units
    /// get a column of units.
    pub fn depends_on_entities(store: &Store, request: &Request) -> Result<bool> {
        /// The units of a property are checked across the store if that is quicker than reading this many rows twice.
        const USUAL_ROWS: u64 = 1 << 20;
        let plan = Plan::in_context(store, &request.columns, request.context())?;
        for (index, column) in request.columns.iter().enumerate() {
            let may_be_quantity = plan.typings[index].is_guess || plan.typings[index].value_type == Type::Decimal;
            if !(plan.has_statements && plan.is_bare(index) && may_be_quantity) {
                continue;
            }
            match column.path.last_step() {
                Step::Property(property, View { qualifier: None, .. })
                    if property.is_direct() && Store::have_one_unit(&[store], property.number, USUAL_ROWS)? => {}
                _ => return Ok(true),
            }
        }
        Ok(false)
    }

    /// `entities` settle the types and units of the columns. They must be all that the keys will match, unless
    /// the output is text and [`Self::depends_on_entities`] is false.
    ///
    /// An added column whose name is among `taken` gets a number, as in `label_2`.
    pub fn new(
        matcher: Matcher<'a>,
        store: Arc<Store>,
        request: &Request,
        entities: IdSet,
        taken: &[String],
        control: &Control<'_>,
    ) -> Result<Self> {
        let (ranks, wikis) = (request.selection.ranks, request.selection.wikis.clone());
        let selection = Selection { ids: Some(entities), ranks, wikis, ..Selection::default() };
        let table = Table::new(store, &Request { selection, explode: None, ..request.clone() }, control)?;
        let mut fields = vec![Field::new("wikidata_id", Type::Entity), Field::new("match", Type::Text)];
        fields.extend(table.fields().iter().map(|field| Field {
            is_key: false,
            unit_of: field.unit_of.map(|index| index + Self::LEADING_FIELDS),
            ..field.clone()
        }));
        fields.push(Field { is_list: true, ..Field::new("candidates", Type::Entity) });
        make_names_unique(&mut fields, taken);
        let summary = Summary { tallies: vec![Tally::default(); table.fields().len()], ..Summary::default() };
        Ok(Self { matcher, table, fields, totals: Mutex::new((MatchCounts::default(), summary)) })
    }

    /// Whether a row of added cells found its entity without the user's help.
    pub fn is_certain(added: &Batch, row: usize) -> bool {
        let word = added.cell(row, 1).next().and_then(Value::text);
        [Match::Ambiguous, Match::None, Match::Chosen].iter().all(|&kind| word != Some(Match::WORDS[kind as usize]))
    }

    /// All the added columns.
    pub fn fields(&self) -> &[Field] {
        &self.fields
    }

    /// The requested columns, for the entities that it was made with.
    pub fn table(&self) -> &Table {
        &self.table
    }

    pub fn worker(&self) -> Worker<'_> {
        Worker { enricher: self, evaluator: self.table.plan().evaluator(self.table.store()) }
    }

    /// How the keys so far have matched, and what the user should know about the result. `guarded_cells` is as in
    /// [`Summary`].
    pub fn outcome(&self, guarded_cells: u64) -> (MatchCounts, Vec<String>) {
        let (counts, summary) = lock(&self.totals).clone();
        let mut notes = self.matcher.notes();
        let on_cells = self.table.notes(&Summary { guarded_cells, ..summary });
        notes.extend(Vec::from_iter(on_cells.into_iter().filter(|note| !notes.contains(note))));
        (counts, notes)
    }
}

/// One thread's state for an [`Enricher`]. Keep it from batch to batch for its caches.
pub struct Worker<'a> {
    enricher: &'a Enricher<'a>,
    evaluator: Evaluator<'a>,
}

impl Worker<'_> {
    /// A row for each [key](Matcher::width). `None` if there are several keys and their cells are too much for one batch.
    ///
    /// In [`Batch::ids`], a key without a match has `Q0`.
    pub fn enrich(&mut self, keys: &[impl AsRef<str>]) -> Result<Option<Batch>> {
        self.enrich_choosing(keys, &[])
    }

    /// As [`Self::enrich`], where the user has chosen the entity for some keys, which are known by their index.
    pub fn enrich_choosing(
        &mut self,
        keys: &[impl AsRef<str>],
        choices: &[(usize, EntityId)],
    ) -> Result<Option<Batch>> {
        let mut matches = self.enricher.matcher.matches(keys)?;
        matches.choose(choices);
        let Some(mut cells) = self.evaluator.evaluate_bounded(&matches.entities)? else { return Ok(None) };
        {
            let (counts, summary) = &mut *lock(&self.enricher.totals);
            *counts += matches.counts;
            summary.rows += cells.len() as u64;
            let tallies = std::mem::take(&mut cells.tallies);
            summary.tallies.iter_mut().zip(tallies).for_each(|(total, tally)| *total += tally);
        }
        Ok(Some(row_for_each_key(cells, matches)))
    }
}

/// From the requested cells of the matched entities to all added cells of all keys.
fn row_for_each_key(mut batch: Batch, Matches { kinds, entities, candidates, .. }: Matches) -> Batch {
    let mut matched = 0..;
    let empty_row = entities.len();
    let rows = Vec::from_iter(kinds.iter().map(|kind| match kind {
        Match::Exact | Match::Redirect | Match::Chosen => matched.next().unwrap_or(empty_row),
        Match::Ambiguous | Match::None => empty_row,
    }));
    batch.ids = rows.iter().map(|&row| entities.get(row).copied().unwrap_or(EntityId::item(0))).collect();

    let mut ids = Lists::default();
    ids.members.extend(entities.into_iter().map(Value::Entity));
    ids.one_each();
    batch.columns.insert(0, ids);
    for cells in &mut batch.columns {
        cells.share(0..0);
        cells.rearrange(rows.iter().copied());
    }

    let mut words = Lists::default();
    words.members.extend(Match::WORDS.map(|word| Value::Text(batch.text.push(word))));
    words.one_each();
    words.rearrange(kinds.iter().map(|&kind| kind as usize));
    batch.columns.insert(1, words);
    batch.columns.push(candidates.map(Value::Entity));
    batch
}

/// Spreadsheets and databases compare names whatever their case, and so does this.
fn make_names_unique(fields: &mut [Field], taken: &[String]) {
    let folded = |name: &str| name.trim().to_lowercase();
    let mut taken = hashbrown::HashSet::<_>::from_iter(taken.iter().map(|name| folded(name)));
    for field in fields {
        let wanted = field.name.clone();
        for number in 2.. {
            if taken.insert(folded(&field.name)) {
                break;
            }
            field.name = format!("{wanted}_{number}");
        }
    }
}
