//! A durable queue of notices for each wiki. `formats/wikis.md` specifies its files.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::io::{BufReader, Read};
use std::path::PathBuf;

use crate::{Wikis, check_wiki_name, frame};
use serde::{Deserialize, Serialize};
use wikimill_disk::publish::{Format, sync_directory};
use wikimill_disk::{Backup, FileLock};
use wikimill_disk::{IoContext, Malformed, Records, run_ordered};

use super::Notice;
use super::queuing_times::QueuingTimes;
use crate::{Error, Result};

const STATE: Format = Format { name: "wikimill-outbox", version: 1 };

/// Messages are stored in files of this many. A file is removed once all its messages are acknowledged.
const MESSAGES_PER_FILE: u64 = 1024;

/// A queue commits by itself when it holds this much.
const QUEUE_BYTES: usize = 16 << 20;

/// How many wikis' files are written and synced in parallel.
const SYNCING_THREADS: usize = 8;

/// How far one wiki's outbox is written and acknowledged. Cursors count messages from 1.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Backlog {
    pub acknowledged: u64,
    pub last: u64,
    /// The committed length of the file that the next message goes to.
    open_bytes: u64,
}

impl Backlog {
    pub fn pending(&self) -> u64 {
        self.last.saturating_sub(self.acknowledged)
    }
}

#[derive(Default, Serialize, Deserialize)]
struct State {
    wikis: BTreeMap<String, Backlog>,
    /// The position up to which each event stream has been dispatched. The caller chooses the key and the format.
    streams: BTreeMap<String, String>,
    #[serde(default)]
    times: BTreeMap<String, QueuingTimes>,
}

/// A notice as it was queued.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Message {
    pub cursor: u64,
    /// One JSON object: `cursor`, then the notice's fields.
    pub json: String,
}

/// The outboxes of a wikis directory. Any number of threads and processes may use them at once.
pub struct Outbox {
    directory: PathBuf,
}

fn seed(wiki: &str, cursor: u64) -> u64 {
    xxhash_rust::xxh3::xxh3_64_with_seed(wiki.as_bytes(), cursor)
}

impl Outbox {
    pub fn of(wikis: &Wikis) -> Self {
        Self { directory: wikis.directory().join("outbox") }
    }

    /// The file of the message that follows cursor `after`.
    fn file_after(&self, wiki: &str, after: u64) -> PathBuf {
        self.directory.join("wikis").join(wiki).join(format!("{:012}", after / MESSAGES_PER_FILE))
    }

    fn state(&self) -> Result<State> {
        // The `wikis` folder is created after the first state file. If it exists, a missing state file is an error.
        let path = self.directory.join("state");
        if !self.directory.join("wikis").exists() && !path.exists() {
            return Ok(State::default());
        }
        Ok(STATE.read_manifest(&path)?)
    }

    fn lock_path(&self, name: &str) -> Result<PathBuf> {
        fs::create_dir_all(&self.directory).at(&self.directory)?;
        Ok(self.directory.join(name))
    }

    /// Takes the lock for a job that only one process may do at a time. `None` if another has it.
    pub fn try_lock(&self, job: &str) -> Result<Option<FileLock>> {
        Ok(FileLock::try_exclusive(&self.lock_path(&format!("{job}.lock"))?)?)
    }

    /// Under the lock, lets `change` edit the state and write message files, and then commits the state.
    fn update(&self, change: impl FnOnce(&mut State) -> Result<()>) -> Result<()> {
        let (_lock, path) = (FileLock::exclusive(&self.lock_path("state.lock")?)?, self.directory.join("state"));
        let mut state = self.state()?;
        if !self.directory.join("wikis").exists() {
            STATE.write_manifest(&path, &state)?;
            fs::create_dir(self.directory.join("wikis")).at(&self.directory)?;
            sync_directory(&self.directory)?;
            sync_directory(&self.directory.join(".."))?;
        }
        change(&mut state)?;
        Ok(STATE.write_manifest(&path, &state)?)
    }

    /// Every wiki that was ever sent a message.
    pub fn backlogs(&self) -> Result<BTreeMap<String, Backlog>> {
        Ok(self.state()?.wikis)
    }

    /// For each wiki with waiting messages, about when the oldest was queued, in seconds since 1970. Release 0.1.0 kept
    /// no times.
    pub fn waiting_since(&self) -> Result<BTreeMap<String, u64>> {
        let State { wikis, times, .. } = self.state()?;
        let oldest = |(wiki, backlog): (String, Backlog)| {
            let time = times.get(&wiki).filter(|_| backlog.pending() > 0)?.of(backlog.acknowledged + 1)?;
            Some((wiki, time))
        };
        Ok(wikis.into_iter().filter_map(oldest).collect())
    }

    /// Copies the state and the waiting messages. Writers wait meanwhile.
    pub(crate) fn back_up(&self, backup: &mut Backup) -> Result<()> {
        let path = self.directory.join("state");
        if !path.exists() {
            return Ok(());
        }
        let _lock = FileLock::exclusive(&self.lock_path("state.lock")?)?;
        backup.add_if_present(&path)?;
        for (wiki, Backlog { acknowledged, last, .. }) in self.backlogs()? {
            backup.add_directory(&self.directory.join("wikis").join(&wiki))?;
            for file in acknowledged / MESSAGES_PER_FILE..last.div_ceil(MESSAGES_PER_FILE) {
                let path = self.file_after(&wiki, file * MESSAGES_PER_FILE);
                backup.add(&path, File::open(&path).at(&path)?)?;
            }
        }
        Ok(())
    }

    /// What [`Queue::set_stream_position`] last committed under this key.
    pub fn stream_position(&self, key: &str) -> Result<Option<String>> {
        Ok(self.state()?.streams.remove(key))
    }

    pub fn queue(&self) -> Queue<'_> {
        Queue { outbox: self, notices: BTreeMap::new(), bytes: 0, streams: BTreeMap::new(), json: Vec::new() }
    }

    /// Up to `limit` unacknowledged messages, in order, from the first or after the cursor `after`. Reading changes
    /// nothing: a message is given again until it is acknowledged.
    pub fn read(&self, wiki: &str, after: Option<u64>, limit: usize) -> Result<Vec<Message>> {
        let backlog = || Ok::<_, Error>(self.backlogs()?.remove(wiki).unwrap_or_default());
        let mut known = backlog()?;
        loop {
            let cursor = after.unwrap_or(0).max(known.acknowledged);
            if cursor > known.last {
                return Err(Error::UnknownCursor { wiki: wiki.to_owned(), cursor, last: known.last });
            }
            let outcome =
                self.read_until(wiki, cursor, known.last.min(cursor.saturating_add(limit as u64)), usize::MAX);
            // Someone else's acknowledgement may have removed a file meanwhile.
            if outcome.is_ok() || std::mem::replace(&mut known, backlog()?).acknowledged == known.acknowledged {
                return outcome;
            }
        }
    }

    /// The committed messages after `cursor` up to `last`, or fewer once they hold `bytes`.
    pub fn read_until(&self, wiki: &str, mut cursor: u64, last: u64, bytes: usize) -> Result<Vec<Message>> {
        let (mut messages, mut held) = (Vec::new(), 0);
        while cursor < last && held < bytes {
            let path = self.file_after(wiki, cursor);
            let mut file = BufReader::new(File::open(&path).at(&path)?);
            for _ in 0..cursor % MESSAGES_PER_FILE {
                frame::skip(&mut file, &path)?;
            }
            let end = last.min((cursor + 1).next_multiple_of(MESSAGES_PER_FILE));
            while cursor < end && held < bytes {
                cursor += 1;
                let body = frame::read_next(file.by_ref(), seed(wiki, cursor), &path)?;
                held += body.len();
                messages.push(Message { cursor, json: String::from_utf8(body).map_err(|_| Malformed).at(&path)? });
            }
        }
        Ok(messages)
    }

    /// Durably drops each wiki's messages up to and including its cursor. Repeating it is harmless.
    pub fn acknowledge(&self, cursors: &[(&str, u64)]) -> Result<()> {
        let mut spent = Vec::new();
        self.update(|state| {
            for &(wiki, cursor) in cursors {
                let mut none = Backlog::default();
                let backlog = state.wikis.get_mut(wiki).unwrap_or(&mut none);
                if cursor > backlog.last {
                    return Err(Error::UnknownCursor { wiki: wiki.to_owned(), cursor, last: backlog.last });
                }
                let files = backlog.acknowledged / MESSAGES_PER_FILE..cursor / MESSAGES_PER_FILE;
                spent.extend(files.map(|file| self.file_after(wiki, file * MESSAGES_PER_FILE)));
                backlog.acknowledged = cursor.max(backlog.acknowledged);
            }
            Ok(())
        })?;
        // A file that stays behind only takes space.
        spent.iter().for_each(|path| _ = fs::remove_file(path));
        Ok(())
    }

    /// Checks every message that is not yet acknowledged.
    pub fn verify(&self) -> Result<()> {
        for (wiki, backlog) in self.backlogs()? {
            for after in (backlog.acknowledged..backlog.last).step_by(MESSAGES_PER_FILE as usize) {
                self.read(&wiki, Some(after), MESSAGES_PER_FILE as usize)?;
            }
        }
        Ok(())
    }

    /// Writes notices after the committed messages. They become visible when the caller stores the returned backlog.
    fn append(&self, wiki: &str, mut backlog: Backlog, notices: &Records) -> Result<Backlog> {
        let (mut bytes, mut is_new) = (Vec::new(), false);
        let folder = self.directory.join("wikis").join(wiki);
        if backlog.last == 0 {
            check_wiki_name(wiki).map_err(crate::Error::from)?;
            fs::create_dir_all(&folder).at(&folder)?;
            sync_directory(&self.directory.join("wikis"))?;
        }
        for (index, notice) in notices.iter().enumerate() {
            backlog.last += 1;
            frame::put(&mut bytes, seed(wiki, backlog.last), |out| {
                out.extend_from_slice(format!(r#"{{"cursor":{},"#, backlog.last).as_bytes());
                out.extend_from_slice(&notice[1..]);
            });
            let is_full = backlog.last.is_multiple_of(MESSAGES_PER_FILE);
            if is_full || index + 1 == notices.len() {
                is_new |= backlog.open_bytes == 0;
                frame::append(&self.file_after(wiki, backlog.last - 1), backlog.open_bytes, &bytes)?;
                backlog.open_bytes = if is_full { 0 } else { backlog.open_bytes + bytes.len() as u64 };
                bytes.clear();
            }
        }
        if is_new {
            sync_directory(&folder)?;
        }
        Ok(backlog)
    }
}

/// Notices on their way into an [`Outbox`]. They are safe only after [`Queue::commit`].
pub struct Queue<'a> {
    outbox: &'a Outbox,
    notices: BTreeMap<String, Records>,
    bytes: usize,
    streams: BTreeMap<String, String>,
    json: Vec<u8>,
}

impl Queue<'_> {
    pub fn push(&mut self, notice: &Notice) -> Result<()> {
        self.json.clear();
        serde_json::to_writer(&mut self.json, notice).expect("a notice always serializes");
        match self.notices.get_mut(notice.wiki) {
            Some(notices) => notices.push(&self.json),
            None => self.notices.entry(notice.wiki.to_owned()).or_default().push(&self.json),
        }
        self.bytes += self.json.len();
        if self.bytes >= QUEUE_BYTES { self.commit() } else { Ok(()) }
    }

    /// Has the next commit also record how far a stream is dispatched.
    pub fn set_stream_position(&mut self, key: &str, position: String) {
        self.streams.insert(key.to_owned(), position);
    }

    /// Makes everything pushed so far durable and visible, in all wikis at once.
    pub fn commit(&mut self) -> Result<()> {
        if self.notices.is_empty() && self.streams.is_empty() {
            return Ok(());
        }
        let outbox = self.outbox;
        outbox.update(|state| {
            let backlog = |wiki: &String| state.wikis.get(wiki).copied().unwrap_or_default();
            let jobs: Vec<_> = self.notices.iter().map(|(wiki, notices)| (wiki, backlog(wiki), notices)).collect();
            let (threads, mut jobs) = (jobs.len().min(SYNCING_THREADS), jobs.into_iter());
            let append = |(): &mut (), (wiki, backlog, notices): (&String, _, _)| {
                Ok::<_, Error>((wiki.clone(), outbox.append(wiki, backlog, notices)?))
            };
            run_ordered(
                threads,
                || Ok(jobs.next()),
                || (),
                append,
                |(wiki, backlog)| {
                    let before = state.wikis.insert(wiki.clone(), backlog).unwrap_or_default();
                    state.times.entry(wiki).or_default().add(before.acknowledged, before.last, wikimill_disk::now());
                    Ok(())
                },
            )?;
            state.streams.extend(self.streams.clone());
            Ok(())
        })?;
        *self = outbox.queue();
        Ok(())
    }
}
