//! A stream that is read from bytes, for fuzzing.

use std::time::SystemTime;

use super::{End, Item, Reader, Resume, Subscription};

impl Subscription {
    /// As [`Self::read`], but it never connects: each of `bodies` stands for what one connection brought at `date`.
    /// Returns the ids that it would have sent back.
    pub fn replay<'a>(
        self,
        bodies: impl IntoIterator<Item = &'a [u8]>,
        date: SystemTime,
        mut receive: impl FnMut(Item) -> bool,
    ) -> Vec<String> {
        let (mut reader, mut ids) = (Reader::new(self, &mut receive), Vec::new());
        for body in bodies {
            if let Resume::LastEventId(id) = reader.end_connection() {
                ids.push(id);
            }
            match reader.start_connection(Some(date)).and_then(|mut decoder| reader.take_bytes(&mut decoder, body)) {
                Ok(()) | Err(End::Failed(_)) => {}
                Err(End::Gap(_) | End::ReceiverGone) => break,
            }
        }
        ids
    }
}
