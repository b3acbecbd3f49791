//! Which classes brought the rows in. A row counts once, for the nearest class that it is an instance of.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use wikimill_model::EntityId;
use wikimill_query::{Control, Error, Progress, Result, Table};

const SHOWN_CLASSES: usize = 200;
const SAMPLES: usize = 3;

pub struct ClassShare {
    /// From a requested class down to this one.
    pub path: Vec<EntityId>,
    /// The number of its own instances, not counting those that a nearer class already has.
    pub direct: u64,
    /// `direct` plus the totals of its subclasses.
    pub total: u64,
    pub samples: Vec<EntityId>,
}

#[derive(Default)]
pub struct ClassShares {
    /// The largest classes as a tree, each before its subclasses.
    pub shown: Vec<ClassShare>,
    /// How many classes have a row among their own instances or those of their subclasses.
    pub contributing: usize,
}

impl ClassShares {
    pub fn new(table: &Table, control: &Control<'_>) -> Result<Self> {
        let (store, closure) = (table.store(), &table.rows().closure);
        let classes = &closure.classes;
        let (mut unclaimed, mut claimed) = (table.rows().entities.clone(), BTreeMap::new());
        let mut totals = vec![0; classes.len()];
        for (index, class) in classes.iter().enumerate() {
            let own = closure.instances(store, class.id)? & &unclaimed;
            if !own.is_empty() {
                unclaimed -= &own;
                totals[index] = own.len();
                claimed.insert(index, (own.len(), store.ids(&own).take(SAMPLES).collect::<Result<Vec<_>, _>>()?));
            }
            let progress = Progress { phase: "subclasses", done: index as u64 + 1, total: classes.len() as u64 };
            if index % 4096 == 4095 && !(control.observe)(progress) {
                return Err(Error::Interrupted);
            }
        }
        for (index, class) in classes.iter().enumerate().rev() {
            if let Some(parent) = class.parent {
                totals[parent] += totals[index];
            }
        }

        // A class ranks before its subclasses, so those that are shown form a tree.
        let rank = |&index: &usize| (Reverse(totals[index]), index);
        let mut largest: Vec<usize> = (0..classes.len()).filter(|&index| totals[index] > 0).collect();
        let contributing = largest.len();
        largest.sort_unstable_by_key(rank);
        let path_to = |&index: &usize| {
            let mut path: Vec<usize> = std::iter::successors(Some(index), |&index| classes[index].parent).collect();
            path.reverse();
            (path, index)
        };
        let mut paths: Vec<_> = largest.iter().take(SHOWN_CLASSES).map(path_to).collect();
        paths.sort_unstable_by(|(a, _), (b, _)| a.iter().map(rank).cmp(b.iter().map(rank)));
        let class_share = |(path, index): (Vec<usize>, usize)| {
            let (direct, samples) = claimed.remove(&index).unwrap_or_default();
            ClassShare {
                path: path.into_iter().map(|step| classes[step].id).collect(),
                direct,
                total: totals[index],
                samples,
            }
        };
        Ok(Self { shown: paths.into_iter().map(class_share).collect(), contributing })
    }

    pub fn ids(&self) -> impl Iterator<Item = EntityId> {
        self.shown.iter().flat_map(|class_share| class_share.samples.iter().chain(class_share.path.last())).copied()
    }
}
