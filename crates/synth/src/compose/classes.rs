//! The tree of classes, which is no tree: it has classes with several parents, and cycles.

use super::Composer;
use crate::entity::Value;
use crate::random::Random;
use crate::world::items::ENTITY;
use crate::world::kinds::{Kind, Standing};

/// Among so many classes, a few consecutive ones form a cycle.
const CLASSES_PER_CYCLE: u32 = 1000;
const FIRST_IN_CYCLE: u32 = 20;

impl Composer<'_> {
    pub fn superclasses(&mut self, Standing { rank, import, .. }: Standing) {
        if rank == 0 {
            self.claim_item(279, ENTITY);
            return;
        }
        let first = match import {
            // An import, such as one of proteins, hangs all its classes from one.
            Some(stretch) => self.class_of_import(stretch),
            // A parent's rank is a good part of its child's, so depth grows with the logarithm of the count.
            None => self.random.between(rank / 3, rank - 1),
        };
        self.superclass(first);
        for _ in 0..self.random.count(0.25) {
            let other = self.random.skewed(rank);
            if other != first {
                self.superclass(other);
            }
        }
        let length = [3, 2, 1, 5][(rank / CLASSES_PER_CYCLE % 4) as usize];
        if let Some(place) = (rank % CLASSES_PER_CYCLE).checked_sub(FIRST_IN_CYCLE).filter(|&place| place < length) {
            self.superclass((rank - place + (place + 1) % length).min(self.world.layout.kinds.count(Kind::Class) - 1));
        }
    }

    /// The rank of the class that an import's items share. It is low enough not to be imported itself.
    pub fn class_of_import(&self, stretch: u32) -> u32 {
        Random::keyed(stretch.into(), 8).below(self.world.layout.kinds.count(Kind::Class) / 4)
    }

    fn superclass(&mut self, rank: u32) {
        self.claim(279, |this| Value::Item(this.world.layout.nth_item(Kind::Class, rank)));
    }
}
