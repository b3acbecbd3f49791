//! Entities that the user chose for some rows, in place of what their keys match.

use wikimill_model::EntityId;

use super::matcher::{Match, Matches};

impl Matches {
    /// Gives some keys, known by their index, another entity. They keep their candidates.
    pub(super) fn choose(&mut self, choices: &[(usize, EntityId)]) {
        if choices.is_empty() {
            return;
        }
        let mut matched = std::mem::take(&mut self.entities).into_iter();
        let has_entity = |kind: &Match| !matches!(kind, Match::Ambiguous | Match::None);
        let mut entities = Vec::from_iter(self.kinds.iter().map(|kind| has_entity(kind).then(|| matched.next())?));
        for &(index, id) in choices {
            let counts = &mut self.counts;
            *match std::mem::replace(&mut self.kinds[index], Match::Chosen) {
                Match::Exact => &mut counts.exact,
                Match::Redirect => &mut counts.redirect,
                Match::Ambiguous => &mut counts.ambiguous,
                Match::None => &mut counts.none,
                Match::Chosen => &mut counts.chosen,
            } -= 1;
            self.counts.chosen += 1;
            entities[index] = Some(id);
        }
        self.entities.extend(entities.into_iter().flatten());
    }
}
