//! Reads a stream of server-sent events, and resumes it without loss whenever it breaks.
//!
//! The standard way to resume is to send the last event's id back. That loses events on Wikimedia's EventStreams,
//! whose ids hold a time that unread events may share or precede. Such a stream is asked for everything `since` a
//! minute before its [`Position`], and the repeats are dropped. Any other stream gets its id back.

mod event_id;
mod event_meta;
mod gaps;
mod names;
mod position;
#[cfg(feature = "fuzzing")]
mod replay;

use std::io::{BufRead, BufReader};
use std::num::NonZeroUsize;
use std::sync::{Arc, mpsc};
use std::time::{Instant, SystemTime};

use event_id::{Assignment, Millis};
use event_meta::EventMeta;
pub(crate) use event_meta::parse_since;
pub use gaps::Gap;
use gaps::GapDetector;
pub use names::{spellings, stream_names, with_companion};
use position::{Move, OTHER_TOPICS, Resume};
pub use position::{Position, Step};
use sse_core::{MessageEvent, SseDecoder, SseEvent};
use ureq::http::Response;
use ureq::{Body, BodyReader};

use crate::client::Client;
use crate::retry::{Failure, date_in};
use crate::url::Url;

const LONGEST_EVENT: NonZeroUsize = NonZeroUsize::new(16 << 20).unwrap();
/// A stream that has never worked is given up after this many attempts. One that has is tried for ever.
const FIRST_ATTEMPTS: u32 = 6;
/// An event that is further ahead of the server's clock has a doubtful time.
const CLOCK_TOLERANCE: Millis = 30_000;

/// What a stream passes to its reader, in order.
#[derive(Debug)]
pub enum Item {
    /// An event's data. After processing it, the reader should advance its own [`Position`] by `step`.
    Event {
        data: String,
        step: Option<Step>,
    },
    /// An update of the position that comes with no event.
    Step(Step),
    /// An event of more than 16 MiB, whose data was not kept.
    TooLong,
    Warning(String),
    /// The connection ended in the ordinary way, and another follows.
    Reconnecting,
}

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("cannot follow {origin}: {failure}")]
    Failed { origin: String, failure: Failure },
    #[error("{origin} has {gap}")]
    Gap { origin: String, gap: Gap },
}

/// A stream to read.
pub struct Subscription {
    pub client: Arc<Client>,
    pub url: Url,
    /// What to read instead if the server does not have `url`, and the warning to give then.
    pub fallback: Option<(Url, String)>,
    pub position: Position,
    /// Whether a gap in the stream's history is only a warning.
    pub skips_gaps: bool,
}

impl Subscription {
    /// Passes on the events after the position, until the server answers 204 or `receive` returns false.
    pub fn read(self, mut receive: impl FnMut(Item) -> bool) -> Result<(), Error> {
        let origin = self.url.to_string();
        match Reader::new(self, &mut receive).run() {
            Ok(()) | Err(End::ReceiverGone) => Ok(()),
            Err(End::Failed(failure)) => Err(Error::Failed { origin, failure }),
            Err(End::Gap(gap)) => Err(Error::Gap { origin, gap }),
        }
    }
}

/// Why a connection, or all reading, ends.
enum End {
    Failed(Failure),
    Gap(Gap),
    ReceiverGone,
}

impl From<Failure> for End {
    fn from(failure: Failure) -> Self {
        Self::Failed(failure)
    }
}

/// What happened on the current connection.
#[derive(Default)]
struct Connection {
    opened: Option<Instant>,
    /// The same moment by the server's clock.
    opened_at: Millis,
    /// The position that was asked for, until the first event. `None` if there can be no backlog.
    backlog_from: Option<Millis>,
    /// The position when it opened. One topic's repeats can still arrive after the current position has forgotten them.
    resumed_from: Position,
    new_events: u64,
    repeats: u64,
    has_error_event: bool,
    last_id: Option<Arc<str>>,
}

struct Reader<'a> {
    stream: Subscription,
    receive: &'a mut dyn FnMut(Item) -> bool,
    gap_detector: GapDetector,
    connection: Connection,
    /// The server's time minus ours.
    clock_offset: Millis,
    was_ahead_of_clock: bool,
}

impl<'a> Reader<'a> {
    fn new(stream: Subscription, receive: &'a mut dyn FnMut(Item) -> bool) -> Self {
        let (gap_detector, connection) = Default::default();
        Self { stream, receive, gap_detector, connection, clock_offset: 0, was_ahead_of_clock: false }
    }

    fn run(&mut self) -> Result<(), End> {
        let (mut backoff, mut has_worked) = (self.stream.client.backoff(), false);
        let is_resumed = self.stream.position.resume() != Resume::Fresh;
        loop {
            let failure = match self.connect_and_read() {
                Ok(()) => return self.check(self.suspected_gap()),
                Err(End::Failed(failure)) => failure,
                Err(end) => return Err(end),
            };
            let Connection { opened, new_events, repeats, has_error_event, .. } = self.connection;
            let was_only_quiet = opened.is_some_and(|opened| opened.elapsed().as_secs() >= 30);
            let went_well = new_events > 0 || !has_error_event && (repeats > 0 || was_only_quiet);
            has_worked |= went_well || opened.is_some() && (is_resumed || !has_error_event);
            if went_well {
                backoff.reset();
            }
            let pause = backoff.pause_after(&failure);
            let is_hopeless = !failure.is_temporary || failure.asks_for_long_wait();
            if !has_worked && (is_hopeless || backoff.failures() >= FIRST_ATTEMPTS) {
                return Err(failure.into());
            }
            if went_well && !has_error_event {
                self.pass(Item::Reconnecting)?;
            } else {
                let (url, seconds) = (&self.stream.url, pause.as_secs_f64());
                self.pass(Item::Warning(format!("{url}: {failure}; connecting again in {seconds:.1} s")))?;
            }
            std::thread::sleep(pause);
        }
    }

    /// Reads one connection. Success means that the server has ended the stream for good.
    fn connect_and_read(&mut self) -> Result<(), End> {
        let mut response = self.connect()?;
        // EventStreams answers 400 for a stream that it does not know.
        if let Some((url, warning)) = self.stream.fallback.take_if(|_| matches!(response.status().as_u16(), 400 | 404))
        {
            self.stream.url = url;
            self.pass(Item::Warning(warning))?;
            response = self.connect()?;
        }
        let is_stream = response.body().mime_type().is_none_or(|kind| kind.eq_ignore_ascii_case("text/event-stream"));
        match response.status().as_u16() {
            200 if is_stream => {}
            200 => return Err(Failure::permanent("it does not answer with server-sent events; check the URL").into()),
            204 => return Ok(()),
            _ => return Err(Failure::of_status(&response).into()),
        }
        self.stream.fallback = None;
        let mut decoder = self.start_connection(date_in(&response, "date"))?;
        let mut body = BufReader::new(response.into_body().into_reader());
        loop {
            body = self.wait_for_bytes(body)?;
            let length = body.buffer().len();
            if length == 0 {
                return Err(Failure::temporary("the server closed the stream").into());
            }
            self.take_bytes(&mut decoder, body.buffer())?;
            body.consume(length);
        }
    }

    /// Notes that the server has begun to answer, at `date` by its own clock. Returns the decoder for its events.
    fn start_connection(&mut self, date: Option<SystemTime>) -> Result<SseDecoder, End> {
        self.connection.opened = Some(Instant::now());
        self.gap_detector.start_connection();
        let now = event_meta::millis(SystemTime::now());
        self.clock_offset = date.map_or(0, |date| event_meta::millis(date) - now);
        self.connection.opened_at = now + self.clock_offset;
        self.connection.resumed_from = self.stream.position.clone();
        self.connection.backlog_from = self.stream.position.time();
        if self.stream.position.resume() == Resume::Fresh {
            self.store_start()?;
        }
        let mut decoder = SseDecoder::with_limit(LONGEST_EVENT);
        decoder.reconnect_with_id(self.stream.position.event_id.as_deref().map(Arc::from));
        Ok(decoder)
    }

    fn take_bytes(&mut self, decoder: &mut SseDecoder, mut bytes: &[u8]) -> Result<(), End> {
        while let Some(event) = decoder.next(&mut bytes) {
            match event {
                Ok(SseEvent::Message(event)) => self.take(event)?,
                Ok(SseEvent::Retry(_)) => {}
                Err(_) => self.pass(Item::TooLong)?,
            }
        }
        Ok(())
    }

    /// Without this, a break before a topic's first event would lose that topic's events up to the next connection.
    fn store_start(&mut self) -> Result<(), End> {
        let Some(since) = self.stream.url.parameter("since").filter(|since| !since.is_empty()) else {
            return self.step(Move::Start(self.connection.opened_at));
        };
        let Some(since) = event_meta::parse_since(&since) else {
            self.connection.opened = None;
            let cause = "write `since` as milliseconds since 1970, or as a time like 2025-01-06T12:00:00Z";
            return Err(Failure::permanent(cause).into());
        };
        self.connection.backlog_from = Some(since);
        self.step(Move::HoldTopic(OTHER_TOPICS.into(), since))
    }

    /// Fills the body's buffer, which stays empty at the end of the connection.
    fn wait_for_bytes(
        &mut self,
        mut body: BufReader<BodyReader<'static>>,
    ) -> Result<BufReader<BodyReader<'static>>, End> {
        let read = move || body.fill_buf().map(drop).map(|()| body);
        let started = Instant::now();
        let outcome = match self.suspected_gap() {
            None => read(),
            // A read cannot be given a shorter timeout in mid-connection, so another thread does it.
            Some(gap) => {
                let (sender, receiver) = mpsc::channel();
                std::thread::spawn(move || sender.send(read()).is_ok());
                let outcome = receiver.recv_timeout(self.gap_detector.patience()).map_err(|_| End::Gap(gap))?;
                self.gap_detector.add_suspicious_wait(started.elapsed());
                outcome
            }
        };
        self.gap_detector.add_wait(started.elapsed());
        Ok(outcome.map_err(Failure::interrupted)?)
    }

    /// Forgets the last connection, and says what the next one asks for.
    fn end_connection(&mut self) -> Resume {
        let (previous, position) = (std::mem::take(&mut self.connection), &self.stream.position);
        // If the last connection broke while it was still repeating old events, the same request might never get
        // further. Resume each topic at its own time instead.
        let stuck_at = previous.last_id.filter(|_| previous.repeats > 0 && previous.new_events == 0);
        stuck_at.and_then(|id| position.resume_by_topic(&id)).unwrap_or_else(|| position.resume())
    }

    fn connect(&mut self) -> Result<Response<Body>, Failure> {
        let (resume, Subscription { client, url, .. }) = (self.end_connection(), &self.stream);
        let mut headers = vec![("accept", "text/event-stream".to_owned())];
        let address = match resume {
            Resume::Fresh => url.as_str().to_owned(),
            Resume::Since(time) => url.with_parameter("since", Some(time)),
            Resume::LastEventId(id) => {
                headers.push(("last-event-id", id));
                url.as_str().to_owned()
            }
        };
        client.get(&address, &headers)
    }

    fn take(&mut self, MessageEvent { event, data, last_event_id }: MessageEvent) -> Result<(), End> {
        if event == "error" {
            self.connection.has_error_event = true;
            return Err(Failure::temporary(format!("the stream reported an error: {data}")).into());
        }
        if event != "message" || data.trim().is_empty() {
            return Ok(());
        }
        let id = last_event_id.filter(|id| event_id::fits_in_header(id));
        let assignments = id.as_deref().and_then(event_id::parse);
        let event_meta = EventMeta::of(&data, assignments.as_deref().unwrap_or_default());
        // A canary can be far ahead of the real events, so it must not move the position.
        if event_meta.is_canary {
            return Ok(());
        }
        let has_foreign_id = id.is_some() && assignments.is_none();
        self.connection.last_id.clone_from(&id);
        match event_meta.time {
            Some(time) if !has_foreign_id => self.take_timed(data, event_meta, time, &assignments.unwrap_or_default()),
            // An unreadable event in a stream that resumes by time leaves the position alone.
            _ if !has_foreign_id && !self.stream.position.topics.is_empty() => self.pass_event(data, None),
            _ => self.pass_event(data, id.map(|id| Move::EventId(id.to_string()))),
        }
    }

    fn take_timed(&mut self, data: String, event_meta: EventMeta, time: Millis, id: &[Assignment]) -> Result<(), End> {
        let (EventMeta { topic, digest, .. }, Subscription { url, position, .. }) = (event_meta, &self.stream);
        self.gap_detector.end_wait(time > self.connection.opened_at);
        let gap = self.gap_detector.add_event(position, &topic, time);
        // One event from the future has a wrong time. Several in a row mean that the clock is wrong.
        let is_ahead = time > event_meta::millis(SystemTime::now()) + self.clock_offset + CLOCK_TOLERANCE;
        let is_trusted = std::mem::replace(&mut self.was_ahead_of_clock, is_ahead) || !is_ahead;
        let is_repeat = position.has_seen(time, digest) || self.connection.resumed_from.has_seen(time, digest);
        if position.topics.len() == 1
            && let Some(asked) = position.topics.get(OTHER_TOPICS)
            && let Some(gap) = Gap::beyond(gaps::TOLERANCE, asked.time, time)
        {
            self.pass(Item::Warning(format!("{url} starts later than `since` asks, so it may have {gap}")))?;
        }
        self.check(gap.filter(|_| !is_repeat))?;
        self.hold_unheard_topics(id)?;
        self.skip_suspected_gaps()?;
        if is_repeat {
            self.connection.repeats += 1;
            return Ok(());
        }
        self.pass_event(data, Some(Move::Event { topic: is_trusted.then_some(topic), time, digest: Some(digest) }))?;
        if let Some((name, idle)) = self.gap_detector.idle_topic(&self.stream.position) {
            let (name, gap) = (name.clone(), self.gap_detector.gap_after(name, idle));
            self.check(gap)?;
            self.step(Move::DropTopic(name))?;
        }
        Ok(())
    }

    /// Any topic in a connection's first id may have a backlog that comes only after the other topics' events.
    fn hold_unheard_topics(&mut self, id: &[Assignment]) -> Result<(), End> {
        let Some(time) = self.connection.backlog_from.take() else { return Ok(()) };
        for Assignment { topic, .. } in id {
            if !self.stream.position.topics.contains_key(topic) {
                self.step(Move::HoldTopic(topic.clone(), time))?;
            }
        }
        Ok(())
    }

    fn suspected_gap(&self) -> Option<Gap> {
        self.gap_detector.suspected_gap(&self.stream.position).map(|(_, gap)| gap)
    }

    /// Stops expecting a topic's last event, but keeps its time in case its backlog comes after all.
    fn skip_suspected_gaps(&mut self) -> Result<(), End> {
        while self.stream.skips_gaps
            && let Some((topic, gap)) = self.gap_detector.suspected_gap(&self.stream.position)
        {
            self.step(Move::HoldTopic(topic.clone(), gap.from))?;
            self.pass(Item::Warning(format!("{} may have {gap}", self.stream.url)))?;
        }
        Ok(())
    }

    fn check(&mut self, gap: Option<Gap>) -> Result<(), End> {
        match gap {
            Some(gap) if self.stream.skips_gaps => self.pass(Item::Warning(format!("{} has {gap}", self.stream.url))),
            Some(gap) => Err(End::Gap(gap)),
            None => Ok(()),
        }
    }

    fn pass_event(&mut self, data: String, step: Option<Move>) -> Result<(), End> {
        self.connection.new_events += 1;
        let step = step.map(Step).inspect(|step| self.stream.position.advance(step));
        self.pass(Item::Event { data, step })
    }

    fn step(&mut self, step: Move) -> Result<(), End> {
        let step = Step(step);
        self.stream.position.advance(&step);
        self.pass(Item::Step(step))
    }

    fn pass(&mut self, item: Item) -> Result<(), End> {
        if (self.receive)(item) { Ok(()) } else { Err(End::ReceiverGone) }
    }
}
