//! Which rows of a table an update may have changed.
//!
//! A row changes only if something that it reads has changed. Up to the first such read, it takes the same steps in both
//! stores. So walking each path backwards from the changed entities, in the new store, finds every such row.

mod statements;

use wikimill_model::EntityId;
use wikimill_store::{EntitySet, INSTANCE_OF, Store, TermKind};

use crate::plan::class_as_path;
use crate::select::Closure;
use crate::syntax::{ArticlePart, Column, Condition, Path, PathStep, Pick, Property, Step, ValuePart, View};
use crate::{Control, Error, IdSet, Plan, Request, Result};

/// Following this many entities costs about as much as evaluating whole tables. It is a share of the store, and more.
const MOST_FOLLOWED: (u64, u64) = (8, 10_000);

/// All the entities whose rows may differ between the two stores, and some others. `changed` has every id whose record
/// may differ. `None` if they are so many, or so hard to find, that all rows had better be compared.
///
/// With `by_reads`, a row also differs if it shows the same but has [read](crate::Batch::reads) something else.
pub fn affected_rows(
    [old, new]: [&Store; 2],
    changed: &[EntityId],
    request: &Request,
    control: &Control<'_>,
    by_reads: bool,
) -> Result<Option<IdSet>> {
    let most = new.manifest().counts.entities / MOST_FOLLOWED.0 + MOST_FOLLOWED.1;
    if changed.len() as u64 > most || new.manifest().may_have_stubs() {
        return Ok(None);
    }
    let mut moved = IdSet::default();
    for ((&id, before), after) in changed.iter().zip(old.resolve_all(changed)?).zip(new.resolve_all(changed)?) {
        moved.extend([id, before, after].into_iter().filter(|_| before != after));
    }
    let walk =
        Walk { old, new, changed, moved, is_new_day: old.today()? != new.today()?, request, control, by_reads, most };
    match walk.rows() {
        Ok(rows) => Ok(Some(rows)),
        Err(Stop::TooMany) => Ok(None),
        Err(Stop::Failed(error)) => Err(error),
    }
}

enum Stop {
    TooMany,
    Failed(Error),
}

impl<E: Into<Error>> From<E> for Stop {
    fn from(error: E) -> Self {
        Self::Failed(error.into())
    }
}

type Found = Result<IdSet, Stop>;

struct Walk<'a> {
    old: &'a Store,
    new: &'a Store,
    changed: &'a [EntityId],
    /// The ids that stand for another entity than before, and both those entities.
    moved: IdSet,
    /// If so, `:one` may choose another value of an entity that has not changed.
    is_new_day: bool,
    request: &'a Request,
    control: &'a Control<'a>,
    by_reads: bool,
    most: u64,
}

impl Walk<'_> {
    fn rows(&self) -> Found {
        let mut rows = IdSet::from_iter(self.changed.iter().copied().chain(self.moved.iter()));
        for column in &self.request.columns {
            rows |= &self.before_path(&column.path, None)?;
            // An infobox shows the label of a quantity's unit.
            if self.by_reads
                && column.path.part() == Some(ValuePart::Value)
                && self.may_show_quantities(&column.path)?
            {
                let mut path = column.path.with_part(ValuePart::Unit);
                path.steps.push(PathStep {
                    step: Step::Term(TermKind::Label, None),
                    pick: Pick::All,
                    place: path.place.clone(),
                });
                rows |= &self.before_path(&path, None)?;
            }
        }
        rows |= &self.before_tests(&self.request.selection.condition()?, None)?;
        rows |= &self.with_other_class()?;
        self.add_rivals(&mut rows)?;
        Ok(rows)
    }

    fn may_show_quantities(&self, path: &Path) -> Result<bool> {
        let Step::Property(property, view) = path.last_step() else { return Ok(false) };
        Ok(self.new.datatype_of(view.qualifier.unwrap_or(property.number))?.is_none_or(|name| name == "Quantity"))
    }

    fn ids_of(&self, set: &EntitySet) -> Found {
        if set.len() > self.most {
            return Err(Stop::TooMany);
        }
        Ok(self.new.ids(set).collect::<Result<_, _>>()?)
    }

    /// The instances of the classes that have come under `--class`, or have left it.
    fn with_other_class(&self) -> Found {
        let selection = &self.request.selection;
        if selection.classes.is_empty() {
            return Ok(IdSet::default());
        }
        let classes_in = |store| -> Result<IdSet> {
            let closure = Closure::new(store, &selection.classes, selection.ranks, self.control)?;
            Ok(closure.classes.iter().map(|class| class.id).collect())
        };
        let (before, after) = (classes_in(self.old)?, classes_in(self.new)?);
        let differing = before.iter().chain(after.iter()).filter(|&id| before.contains(id) != after.contains(id));
        let classes = Vec::from_iter(differing.chain(self.moved.iter()));
        self.ids_of(&self.new.with_items(INSTANCE_OF, &classes, selection.ranks.of_instances())?)
    }

    /// A changed item can take the key's article from one that has not changed, or leave it to one.
    fn add_rivals(&self, rows: &mut IdSet) -> Result<()> {
        let Some(site) = &self.request.selection.key else { return Ok(()) };
        let sites = Vec::from_iter([self.old, self.new].into_iter().filter_map(|store| store.site(&site.host)));
        for (&id, links) in self.changed.iter().flat_map(|id| sites.iter().map(move |links| (id, links))) {
            let Some(link) = links.sitelink_of(id)? else { continue };
            sites.iter().try_for_each(|links| links.item_of(link.title()).map(|item| rows.extend(item)))?;
        }
        Ok(())
    }

    /// `own` is the property whose statements the condition tests, if it is a filter.
    fn before_tests(&self, condition: &Condition, own: Option<&Property>) -> Found {
        let mut found = IdSet::default();
        for (path, check) in condition.tests() {
            found |= &self.before_path(&class_as_path(self.new, self.request.selection.ranks, path, check).0, own)?;
        }
        Ok(found)
    }

    /// The entities from which the path may give something else than before.
    fn before_path(&self, path: &Path, own: Option<&Property>) -> Found {
        let mut found = IdSet::default();
        for (index, step) in path.steps.iter().enumerate().rev() {
            // The first step of a row reads only the row's own entity, and each changed one is affected anyway.
            let is_exact = index + 1 < path.steps.len() || matches!(step.step, Step::Term(..));
            found = self.before_step(path, step, found, own, is_exact && index > 0)?;
            if found.len() > self.most {
                return Err(Stop::TooMany);
            }
        }
        Ok(found)
    }

    /// `after` are the entities for which the rest of the path may differ. With `compares`, the step's cells show all
    /// that matters of it, so a changed entity whose cells are the same is left out.
    fn before_step(&self, path: &Path, step: &PathStep, after: IdSet, own: Option<&Property>, compares: bool) -> Found {
        let changed = |step: &PathStep| match compares {
            true => self.with_other_cells(Path { steps: vec![step.clone()], cast: None, ..path.clone() }),
            false => Ok(self.changed.iter().copied().collect()),
        };
        match &step.step {
            Step::Id => Ok(after),
            Step::Count(counted) => self.before_path(counted, own),
            Step::Own(view) => own.map_or(Ok(after.clone()), |property| self.holders(property, *view, &after)),
            Step::Property(property, _) if let Some(hop) = property.hop() => {
                let step = PathStep { step: Step::Property(hop.clone(), View::default()), ..step.clone() };
                let (mut found, mut reached) = (IdSet::default(), after);
                property
                    .filter
                    .iter()
                    .try_for_each(|filter| self.before_tests(filter, None).map(|ids| reached |= &ids))?;
                found |= &reached;
                let cells = Path { steps: vec![step.clone()], cast: None, ..path.clone() };
                let changed = if hop.is_reversed {
                    self.changed.iter().copied().collect()
                } else {
                    self.with_other_cells(cells)?
                };
                let mut own_changes = self.with_other_statements(&hop, step.pick, changed)?;
                loop {
                    let before =
                        self.before_property(&hop, View::default(), &reached, std::mem::take(&mut own_changes))?;
                    reached = before.iter().filter(|&id| !found.contains(id)).collect();
                    found |= &reached;
                    match (reached.is_empty(), found.len() > self.most) {
                        (_, true) => return Err(Stop::TooMany),
                        (true, _) => return Ok(found),
                        _ => {}
                    }
                }
            }
            Step::Property(property, view) => {
                let changed =
                    if property.is_reversed { self.changed.iter().copied().collect() } else { changed(step)? };
                self.before_property(property, *view, &after, self.with_other_statements(property, step.pick, changed)?)
            }
            // No index leads from a badge to its articles, or from an item to the redirects that it takes over.
            Step::Article(_, ArticlePart::Redirects) => Err(Stop::TooMany),
            Step::Sitelink(..) if !after.is_empty() => Err(Stop::TooMany),
            Step::Term(..) | Step::Sitelink(..) | Step::Article(..) | Step::Field(_) => changed(step),
        }
    }

    /// Those of the changed entities whose cells of a path differ.
    fn with_other_cells(&self, path: Path) -> Found {
        const AT_ONCE: usize = 1024;
        let columns = [Column { name: String::new(), path }];
        let (Ok(old), Ok(new)) = (
            Plan::in_context(self.old, &columns, self.request.context()),
            Plan::in_context(self.new, &columns, self.request.context()),
        ) else {
            return Ok(self.changed.iter().copied().collect());
        };
        let (old, new) = if self.by_reads { (old.traced(), new.traced()) } else { (old, new) };
        let (mut old, mut new, mut found) = (old.evaluator(self.old), new.evaluator(self.new), IdSet::default());
        for ids in self.changed.chunks(AT_ONCE) {
            let cells = old.evaluate_bounded(ids)?.zip(new.evaluate_bounded(ids)?);
            let differs = |row| {
                cells.as_ref().is_none_or(|(old, new)| {
                    !old.cell(row, 0).eq(new.cell(row, 0)) || !old.reads(row).eq(new.reads(row))
                })
            };
            found.extend((0..ids.len()).filter(|&row| differs(row)).map(|row| ids[row]));
        }
        Ok(found)
    }

    /// The `changed` entities, and the others of whose statements the step may now keep other ones.
    fn with_other_statements(&self, property: &Property, pick: Pick, mut changed: IdSet) -> Found {
        if let Some(filter) = &property.filter {
            changed |= &self.before_tests(filter, Some(property))?;
        }
        if self.is_new_day && matches!(pick, Pick::One | Pick::Latest) {
            changed |= &self.ids_of(&self.new.with_property(property.number)?)?;
        }
        Ok(changed)
    }

    /// One step back. `holders` are the entities whose statements may differ.
    fn before_property(&self, property: &Property, view: View, after: &IdSet, mut holders: IdSet) -> Found {
        if !property.is_reversed || view != View::default() {
            holders |= &self.holders(property, view, after)?;
        }
        if !property.is_reversed {
            return Ok(holders);
        }
        holders |= after;
        let mut values = self.values_of(property, &holders)?;
        values |= &self.moved;
        Ok(values)
    }
}
