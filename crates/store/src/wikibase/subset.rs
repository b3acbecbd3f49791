//! What a JSON dump of a subset says about itself, in a member of its first entity that other readers pass over.

use std::collections::BTreeSet;

use itertools::Itertools;
use serde_json::json;
use wikimill_model::EntityId;
use wikimill_segment::{Access, ClassEdges, Declaration, RankScope, Result, StatementsWanted, Wanted};

use crate::{EntitySet, INSTANCE_OF, SUBCLASS_OF, Store, Subset};

impl Store {
    /// The member `"wikimill"` with its value and a comma. Empty unless the dump is a subset.
    pub(super) fn declaring_member(&self, entities: &EntitySet, subset: Option<&Subset<'_>>) -> Result<String> {
        let selection = subset.map(|subset| subset.selection.as_str());
        let mut declared = Declaration::of(self.manifest(), selection, || self.layers.known_date())?;
        if !declared.is_subset() {
            return Ok(String::new());
        }
        let inherited = if declared.class_edges { ClassEdges::Best } else { ClassEdges::None };
        let edges = self.edges_above(entities, subset.map_or(&inherited, |subset| &subset.class_edges))?;
        (declared.class_edges, declared.labels, declared.complete) = (!edges.is_empty(), false, true);
        Ok(format!("\"wikimill\":{},", json!({"declares": declared.pairs(), "subclassOf": edges})))
    }

    /// The P279 edges of the classes above `entities` that are not among them, a level at a time.
    fn edges_above(&self, entities: &EntitySet, wanted: &ClassEdges) -> Result<Vec<[EntityId; 2]>> {
        let (mut level, mut climbed, mut edges) = (BTreeSet::new(), BTreeSet::new(), Vec::new());
        if matches!(wanted, ClassEdges::None) {
            return Ok(edges);
        }
        for ids in &self.ids(entities).chunks(1 << 16) {
            let ids = ids.collect::<Result<Vec<_>>>()?;
            for property in [INSTANCE_OF, SUBCLASS_OF] {
                level.extend(
                    self.edges_of(&ids, property, RankScope::NotDeprecated)?.into_iter().map(|[_, class]| class),
                );
            }
        }
        let scope = if matches!(wanted, ClassEdges::AllRanks) { RankScope::NotDeprecated } else { RankScope::Best };
        while !level.is_empty() {
            let mut classes = Vec::new();
            for class in level {
                classes.extend((climbed.insert(class) && !self.contains(entities, class)?).then_some(class));
            }
            let mut above = self.edges_of(&classes, SUBCLASS_OF, scope)?;
            above.retain(|&[_, class]| wanted.may_lead_to(class));
            level = above.iter().map(|&[_, class]| class).collect();
            edges.append(&mut above);
        }
        Ok(edges)
    }

    fn edges_of(&self, ids: &[EntityId], property: u32, scope: RankScope) -> Result<Vec<[EntityId; 2]>> {
        let wanted = vec![Wanted::Statements(StatementsWanted { property, scope, ..Default::default() })].into();
        let mut edges = Vec::new();
        self.reader().read_in_pieces(ids, &wanted, Access::Sequential, |ids, facts| {
            for (&id, values) in ids.iter().zip(facts[0].values.iter()) {
                edges.extend(values.iter().filter_map(|value| Some([id, value.entity()?])));
            }
        })?;
        Ok(edges)
    }
}
