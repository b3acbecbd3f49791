//! A selection's rows as a subset to export.

use wikimill_store::{ClassEdges, SUBCLASS_OF, Subset};

use super::{Rows, Selection};
use crate::Ranks;
use crate::syntax::{Check, Condition};

impl Selection {
    /// `rows` with what it takes for this selection to find them again in the exported dump.
    pub fn subset<'a>(&self, rows: &'a Rows) -> Subset<'a> {
        let mut selection = self.to_string().trim_end().to_owned();
        // A condition may name any class, so it needs the tree up to the top.
        let has_class_condition = self.conditions.iter().any(reads_class_tree);
        let class_edges = match (self.classes.is_empty(), has_class_condition) {
            (true, false) => ClassEdges::None,
            _ if self.ranks == Ranks::All => ClassEdges::AllRanks,
            (_, true) => ClassEdges::Best,
            (false, false) => ClassEdges::Within(rows.closure.classes.iter().map(|class| class.id.number()).collect()),
        };
        if let Some(ids) = &self.ids {
            let mut hasher = xxhash_rust::xxh3::Xxh3Default::new();
            ids.iter().for_each(|id| hasher.update(&id.to_bits().to_le_bytes()));
            selection += &format!(" (list {:016x})", hasher.digest());
        }
        Subset { entities: &rows.entities, selection, class_edges, with_labels: false }
    }
}

fn reads_class_tree(condition: &Condition) -> bool {
    condition.tests().into_iter().any(|(path, check)| {
        let mut properties = path.all_steps().into_iter().filter_map(|step| step.step.property());
        matches!(check, Check::Class(_))
            || properties.any(|property| property.number == SUBCLASS_OF || property.filters().any(reads_class_tree))
    })
}
