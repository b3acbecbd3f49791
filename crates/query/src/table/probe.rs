//! What outputs ask of a table besides its cells.

use wikimill_model::EntityId;
use wikimill_store::{EntitySet, Store};

use crate::run::Batches;
use crate::syntax::{Step, ValuePart, View};
use crate::{Batch, Control, Error, Evaluator, Plan, Table, Type};

impl Table {
    /// The file names of the store's dumps. Their directories are no business of whoever gets the table.
    pub fn dump_names(&self) -> Vec<&str> {
        let inputs = self.store().manifest().inputs.iter();
        inputs.map(|input| input.file_name()).collect()
    }

    /// The store that a table of changes compares with.
    pub fn earlier_store(&self) -> Option<&Store> {
        self.earlier.as_ref().map(|earlier| &*earlier.side.store)
    }

    /// How its cells are evaluated.
    pub(crate) fn plan(&self) -> &Plan {
        &self.current().plan
    }

    /// The selected entities, without those that cannot give a row because they lack the exploded property.
    pub fn evaluated_entities(&self) -> &EntitySet {
        self.current().entities()
    }

    /// Those of the evaluated entities that are likely to show a fraction in the field with this index. `None` unless
    /// the columns tell that quickly.
    pub fn with_fractions(&self, index: usize) -> Result<Option<EntitySet>, Error> {
        let (field, entities) = (&self.fields[index], self.evaluated_entities());
        let Some(path) = field.path.as_ref().filter(|_| field.value_type == Type::Decimal) else { return Ok(None) };
        match (&path.steps[..], path.last_step()) {
            ([_], Step::Property(property, View { qualifier: None, part: ValuePart::Value | ValuePart::Amount })) => {
                Ok(self.store().with_fractions(property.number, entities.len())?.map(|found| found & entities))
            }
            _ => Ok(None),
        }
    }

    /// Lets `read` see a table that is not a long one as if it ended after so many entities, with the columns of the whole.
    pub fn with_first<T>(&mut self, entities: u64, read: impl FnOnce(&Self) -> T) -> T {
        let first = self.evaluated_entities().clone().take_first(entities);
        let swap = |table: &mut Self, set| {
            table.current.as_mut().and_then(|side| std::mem::replace(&mut side.with_lines, set))
        };
        let all = swap(self, Some(first));
        let outcome = read(self);
        swap(self, all);
        outcome
    }

    /// As [`Table::stream`], with the columns of `plan` and one row for each of `entities`.
    pub fn probe<T: Send, E: From<Error> + Send>(
        &self,
        entities: &EntitySet,
        plan: &Plan,
        phase: &'static str,
        control: &Control<'_>,
        encode: impl Fn(Batch) -> Result<T, E> + Sync,
        write: impl FnMut(T) -> Result<(), E> + Send,
    ) -> Result<(), E> {
        let store = self.store();
        let work =
            |evaluator: &mut Evaluator<'_>, ids: &[EntityId]| evaluator.evaluate_bounded(ids)?.map(&encode).transpose();
        Batches::new(control, phase, entities.len(), plan.batch_rows()).evaluate((store, entities), plan, work, write)
    }
}
