//! The pages of one wiki's messages that were read and are not purged yet.
//!
//! An outbox is acknowledged up to a cursor, so one page that keeps failing would hold back all later messages. Such a
//! page is *set aside*, and moves to a new message at the outbox's end.

use std::collections::{BTreeMap, VecDeque};
use std::rc::Rc;

use hashbrown::HashMap;
use hashbrown::hash_map::Entry;
use wikimill_model::EntityId;
use wikimill_net::api::Page;
use wikimill_usage::dispatch::{Action, Notice, Outbox};
use wikimill_usage::{Aspect, FIRST_DERIVED_PAGE};

use crate::error::Result;
use crate::stale::StoredNotice;

/// Among so many messages, a page that several name is purged once.
const MESSAGES_AT_ONCE: usize = 256;

/// The first message that names a page.
struct Origin {
    /// `None` while its new message has not been read.
    cursor: Option<u64>,
    id: u32,
    change: Rc<(EntityId, Vec<Aspect>)>,
    /// How many pages had been purged when it was read.
    purged_before: u64,
}

pub struct Backlog<'a> {
    outbox: Outbox,
    wiki: &'a str,
    origins: HashMap<Page, Origin>,
    /// In the order of their messages, but for failures.
    pub fresh: Vec<Page>,
    /// Each has failed in a request of its own.
    pub set_aside: VecDeque<Page>,
    last_read: Option<u64>,
    acknowledged: Option<u64>,
    pub purged: u64,
}

impl<'a> Backlog<'a> {
    pub fn new(outbox: Outbox, wiki: &'a str) -> Self {
        let (origins, fresh, set_aside) = Default::default();
        Self { outbox, wiki, origins, fresh, set_aside, last_read: None, acknowledged: None, purged: 0 }
    }

    /// Reads messages until it has fresh pages, or there are no more.
    pub fn fill(&mut self) -> Result<()> {
        while self.fresh.is_empty() {
            let messages = self.outbox.read(self.wiki, self.last_read, MESSAGES_AT_ONCE)?;
            let Some(last) = messages.last() else { break };
            self.last_read = Some(last.cursor);
            for message in &messages {
                self.add(message.cursor, serde_json::from_str(&message.json)?);
            }
            if self.fresh.is_empty() {
                self.acknowledge()?;
            }
        }
        Ok(())
    }

    fn add(&mut self, cursor: u64, notice: StoredNotice) {
        let (mut titles, change) = (notice.titles.into_iter(), Rc::new((notice.entity, notice.aspects)));
        for id in notice.pages {
            // The wiki does not know an id that was made up, so such a page goes by its title.
            let page = titles.next().flatten().filter(|_| id >= FIRST_DERIVED_PAGE).map_or(Page::Id(id), Page::Title);
            match self.origins.entry(page) {
                Entry::Occupied(mut known) => _ = known.get_mut().cursor.get_or_insert(cursor),
                Entry::Vacant(new) => {
                    self.fresh.push(new.key().clone());
                    new.insert(Origin { cursor: Some(cursor), id, change: change.clone(), purged_before: self.purged });
                }
            }
        }
    }

    pub fn remove(&mut self, done: &[Page]) -> Result<()> {
        self.purged += done.len() as u64;
        done.iter().for_each(|page| _ = self.origins.remove(page));
        self.fresh.retain(|page| self.origins.contains_key(page));
        self.set_aside.retain(|page| self.origins.contains_key(page));
        self.acknowledge()
    }

    /// Gives new messages to the pages that are set aside although others were purged since they came. While the whole
    /// wiki fails, the outbox stays as it is.
    pub fn queue_again(&mut self) -> Result<()> {
        let mut queue = self.outbox.queue();
        for page in &self.set_aside {
            let Some(origin) = self.origins.get_mut(page).filter(|origin| origin.purged_before < self.purged) else {
                continue;
            };
            queue.push(&Notice {
                wiki: self.wiki,
                entity: origin.change.0,
                pages: vec![origin.id],
                titles: if let Page::Title(title) = page { vec![Some(title.into())] } else { Vec::new() },
                aspects: origin.change.1.iter().copied().collect(),
                usages: BTreeMap::new(),
                action: Action::Update,
                changes: 1,
                revision: None,
            })?;
            (origin.cursor, origin.purged_before) = (None, self.purged);
        }
        queue.commit()?;
        self.acknowledge()
    }

    /// Up to the first message that has a page left.
    fn acknowledge(&mut self) -> Result<()> {
        let finished = self.origins.values().filter_map(|origin| Some(origin.cursor? - 1)).min().or(self.last_read);
        if let Some(cursor) = finished.filter(|_| finished > self.acknowledged) {
            self.outbox.acknowledge(&[(self.wiki, cursor)])?;
            self.acknowledged = finished;
        }
        Ok(())
    }
}
