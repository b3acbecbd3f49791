//! The event ids of Wikimedia's EventStreams, which list a place in each Kafka topic of the stream.

use serde::{Deserialize, Serialize};

/// Milliseconds since 1970.
pub type Millis = i64;

/// Where one topic is to be read from.
#[derive(Deserialize, Serialize)]
pub struct Assignment {
    pub topic: String,
    #[serde(default)]
    pub partition: u32,
    /// The last event's time plus one.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub timestamp: Option<Millis>,
    /// The Kafka offset. -1 stands for the end of the topic at the time when the id is sent back.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub offset: Option<i64>,
}

impl Assignment {
    pub fn has_real_offset(&self) -> bool {
        self.offset.is_some_and(|offset| offset >= 0)
    }
}

/// Parses an event id of EventStreams. `None` for the id of another kind of server.
pub fn parse(id: &str) -> Option<Vec<Assignment>> {
    serde_json::from_str(id).ok().filter(|assignments: &Vec<_>| !assignments.is_empty())
}

/// The id that reads each topic from the time that `start` gives, or else from its offset.
pub fn with_times(mut assignments: Vec<Assignment>, start: impl Fn(&Assignment) -> Option<Millis>) -> String {
    for assignment in &mut assignments {
        if let Some(time) = start(assignment) {
            (assignment.timestamp, assignment.offset) = (Some(time), None);
        }
    }
    // JSON needs no escape for these, but a header does.
    let escaped = |unit: u16| match u8::try_from(unit) {
        Ok(byte @ ..=b'~') => char::from(byte).to_string(),
        _ => format!("\\u{unit:04x}"),
    };
    serde_json::to_string(&assignments).expect("an id always serializes").encode_utf16().map(escaped).collect()
}

/// Whether an id can be sent in a `Last-Event-ID` header. Keeping one that cannot would make every reconnection fail.
pub fn fits_in_header(id: &str) -> bool {
    (1..=4096).contains(&id.len()) && id.bytes().all(|byte| (b' '..=b'~').contains(&byte))
}
