//! A change to one entity, whichever way it arrived.

use hashbrown::HashMap;
use serde::Serialize;
use wikimill_model::EntityId;

use super::touched::Touched;
use crate::{Aspect, Code};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Action {
    Add,
    Update,
    /// A deletion, or a merge into another entity.
    Remove,
    Restore,
}

impl Action {
    pub fn as_str(self) -> &'static str {
        ["add", "update", "remove", "restore"][self as usize]
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Change {
    pub entity: EntityId,
    pub action: Action,
    pub touched: Touched,
    pub user: Option<String>,
    pub revision: Option<u64>,
    /// How many changes were coalesced into this one.
    pub count: u64,
}

impl Change {
    pub fn new(entity: EntityId, action: Action, mut touched: Touched) -> Self {
        // Also touch `O`, to reach pages that only checked whether the entity exists. Wikibase leaves those stale.
        if action != Action::Update || touched.aspects.is_empty() {
            touched.aspects.insert(Aspect::bare(Code::Other));
        }
        touched.parts |= action != Action::Update;
        Self { entity, action, touched, user: None, revision: None, count: 1 }
    }

    /// Merges each run of changes that one user made to one entity, as Wikibase does, into its first change.
    pub(crate) fn coalesce(changes: Vec<Self>) -> Vec<Self> {
        let (mut runs, mut latest) = (Vec::<Self>::with_capacity(changes.len()), HashMap::<EntityId, usize>::new());
        for change in changes {
            let continues = |run: &&mut Self| {
                run.user == change.user
                    && (run.action == change.action || (run.action, change.action) == (Action::Add, Action::Update))
            };
            if let Some(run) = latest.get(&change.entity).map(|&index| &mut runs[index]).filter(continues) {
                run.touched.unite(change.touched);
                run.revision = change.revision.or(run.revision);
                run.count += change.count;
            } else {
                latest.insert(change.entity, runs.len());
                runs.push(change);
            }
        }
        runs
    }
}
