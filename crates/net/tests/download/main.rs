//! Downloads from a mirror on loopback.

mod mirror;
mod releases;

use std::cell::RefCell;
use std::fs::{self, File};
use std::path::PathBuf;
use std::time::{Duration, Instant};

use mirror::{Fault, Mirror};
use wikimill_net::download::{Compression, Dump, Error, Event, Options, download};
use wikimill_net::{Client, Settings};

const NAME: &str = "wikidata-20250106-all-BETA.ttl.bz2";
const PART: &str = "wikidata-20250106-all-BETA.ttl.bz2.part";
const DIRECTORY: &str = "wikidatawiki/entities/20250106";
const SIZE: usize = 600_000;

struct Setup {
    mirror: Mirror,
    options: Options,
    settings: Settings,
    notes: RefCell<String>,
    directory: tempfile::TempDir,
    content: Vec<u8>,
}

impl Setup {
    fn new(faults: &[Fault]) -> Self {
        let mirror = Mirror::start();
        let mut content = vec![0; SIZE];
        fastrand::Rng::with_seed(1).fill(&mut content);
        mirror.publish(&format!("{DIRECTORY}/{NAME}"), &content);
        mirror.state().faults.extend(faults);
        let options = Options { retries: 2, ..Options::new(mirror.url.parse().unwrap()) };
        let settings = Settings { first_pause: Duration::ZERO, ..Settings::default() };
        Self { mirror, options, settings, notes: RefCell::default(), directory: tempfile::tempdir().unwrap(), content }
    }

    fn download(&self, name: &str) -> Result<Vec<PathBuf>, Error> {
        let (client, dump) = (Client::new(self.settings.clone()), Dump::named(name, Compression::Bzip2).unwrap());
        download(&client, &dump, self.directory.path(), &self.options, &mut |event| {
            if let Event::Note(note) = event {
                self.notes.borrow_mut().push_str(&note);
            }
        })
    }

    fn path(&self, name: &str) -> PathBuf {
        self.directory.path().join(name)
    }

    fn names(&self) -> Vec<String> {
        let entries = fs::read_dir(self.directory.path()).unwrap();
        let mut names: Vec<_> = entries.map(|entry| entry.unwrap().file_name().into_string().unwrap()).collect();
        names.sort();
        names
    }

    /// Asserts that the download succeeds and leaves exactly the file, and returns the offsets asked for so far.
    #[track_caller]
    fn succeeds(&self) -> Vec<usize> {
        assert_eq!(self.download("all-ttl").unwrap(), [self.path(NAME)]);
        assert_eq!(self.names(), [NAME]);
        assert!(fs::read(self.path(NAME)).unwrap() == self.content);
        self.mirror.state().offsets.clone()
    }

    #[track_caller]
    fn fails(&self) -> Error {
        self.download("all-ttl").unwrap_err()
    }
}

#[test]
fn the_newest_finished_file_is_fetched_by_its_dated_name() {
    let mut setup = Setup::new(&[]);
    setup.settings.contact = "ops@example.org".parse().ok();
    setup.mirror.publish("wikidatawiki/entities/20241230/wikidata-20241230-all-BETA.ttl.bz2", b"old");
    setup.mirror.publish("wikidatawiki/entities/20250108/wikidata-20250108-truthy-BETA.nt.bz2", b"another dump");
    setup.mirror.publish("wikidatawiki/entities/20250113/wikidata-20250113-all-BETA.ttl.gz", b"another compression");
    setup
        .mirror
        .state()
        .files
        .insert("wikidatawiki/entities/20250120/wikidata-20250120-all-BETA.ttl.bz2".into(), vec![1]);
    assert_eq!(setup.succeeds(), [0]);
    for request in &setup.mirror.state().requests {
        assert!(request.contains("user-agent: wikimill/") && request.contains("ops@example.org"), "{request}");
        assert!(!request.contains("latest"));
    }
}

#[test]
fn a_date_can_be_chosen() {
    let mut setup = Setup::new(&[]);
    setup.mirror.publish("wikidatawiki/entities/20250113/wikidata-20250113-all-BETA.ttl.bz2", b"newer");
    setup.options.date = Some("2025-01-07".parse().unwrap());
    assert!(matches!(setup.fails(), Error::NoRelease { .. }));
    setup.options.date = Some("2025-01-06".parse().unwrap());
    setup.succeeds();
}

#[test]
fn a_wikis_tables_all_come_from_one_date() {
    let setup = Setup::new(&[]);
    let names = ["page", "page_props", "redirect"].map(|table| format!("enwiki-20250101-{table}.sql.gz"));
    names.iter().for_each(|name| setup.mirror.publish(&format!("enwiki/20250101/{name}"), name.as_bytes()));
    setup.mirror.publish("enwiki/20250120/enwiki-20250120-page.sql.gz", b"the others are not ready");
    assert_eq!(setup.download("enwiki-pages").unwrap(), names.clone().map(|name| setup.path(&name)));
    assert_eq!(fs::read_to_string(setup.path(&names[2])).unwrap(), names[2]);
    assert!(matches!(setup.download("enwiki-usage"), Err(Error::NoRelease { .. })));
    assert!(matches!(setup.download("xxwiki-usage"), Err(Error::NotFound { .. })));
}

#[test]
fn cut_connections_resume_for_as_long_as_they_bring_something() {
    assert_eq!(Setup::new(&[Fault::Cut(1000); 5]).succeeds(), [0, 1000, 2000, 3000, 4000, 5000]);
}

#[test]
fn a_cut_without_a_stated_length_is_not_taken_for_the_end() {
    let setup = Setup::new(&[Fault::CutUnsized(1000), Fault::CutUnsized(500), Fault::CutUnsized(SIZE)]);
    assert_eq!(setup.succeeds(), [0, 1000, 1000]);
}

#[test]
fn a_silent_connection_is_abandoned() {
    let mut setup = Setup::new(&[Fault::Stall(1000)]);
    (setup.settings.timeout, setup.options.retries) = (Duration::from_millis(500), 10);
    assert_eq!(setup.succeeds().last(), Some(&1000));
}

#[test]
fn ignored_and_misplaced_ranges_do_no_harm() {
    let faults = [
        Fault::Cut(5000),
        Fault::LateRange,
        Fault::IgnoreRange(9000),
        Fault::IgnoreRange(10),
        Fault::IgnoreRange(SIZE),
    ];
    assert_eq!(Setup::new(&faults).succeeds(), [0, 5000, 5000, 9000, 9000]);
}

#[test]
fn a_redirect_keeps_the_range() {
    assert_eq!(Setup::new(&[Fault::Cut(7), Fault::Move]).succeeds(), [0, 7, 7]);
}

#[test]
fn any_run_of_faults_ends_with_the_right_file() {
    for seed in 0..40 {
        let mut random = fastrand::Rng::with_seed(seed);
        let faults = [(); 6].map(|()| match (random.u8(..6), random.usize(1..SIZE)) {
            (0, bytes) => Fault::Cut(bytes),
            (1, bytes) => Fault::CutUnsized(bytes),
            (2, bytes) => Fault::IgnoreRange(bytes),
            (3, _) => Fault::Move,
            (4, _) => Fault::Cut(0),
            _ => Fault::Answer("502 Bad Gateway"),
        });
        let mut setup = Setup::new(&faults);
        setup.options.retries = 6;
        setup.succeeds();
    }
}

#[test]
fn a_later_run_finishes_the_week_that_it_began() {
    let setup = Setup::new(&[Fault::Cut(1000), Fault::Cut(0), Fault::Answer("503 Service Unavailable")]);
    assert!(matches!(setup.fails(), Error::GaveUp { attempts: 3, .. }));
    assert_eq!(setup.names(), [PART]);
    setup.mirror.publish("wikidatawiki/entities/20250113/wikidata-20250113-all-BETA.ttl.bz2", b"newer");
    assert_eq!(setup.succeeds(), [0, 1000, 1000, 1000]);
}

#[test]
fn a_part_whose_week_is_gone_is_left_alone() {
    let setup = Setup::new(&[]);
    let stale = setup.path("wikidata-20240101-all-BETA.ttl.bz2.part");
    fs::write(&stale, "old").unwrap();
    setup.download("all-ttl").unwrap();
    assert!(fs::read(setup.path(NAME)).unwrap() == setup.content);
    assert_eq!(fs::read_to_string(stale).unwrap(), "old");
}

#[test]
fn what_is_complete_is_not_fetched_again() {
    let setup = Setup::new(&[]);
    fs::write(setup.path(PART), &setup.content).unwrap();
    assert!(setup.succeeds().is_empty());
    assert!(setup.succeeds().is_empty());
}

#[test]
fn a_wrong_checksum_leaves_nothing() {
    for faults in [&[][..], &[Fault::CutUnsized(SIZE); 2]] {
        let setup = Setup::new(faults);
        setup.mirror.state().files.get_mut(&format!("{DIRECTORY}/{NAME}")).unwrap()[12_345] ^= 1;
        assert!(matches!(setup.fails(), Error::WrongChecksum { .. }));
        assert!(setup.names().is_empty());
    }
}

#[test]
fn a_damaged_part_is_discarded() {
    for length in [10, SIZE, SIZE + 1] {
        let setup = Setup::new(&[]);
        fs::write(setup.path(PART), vec![0; length]).unwrap();
        assert!(matches!(setup.fails(), Error::WrongChecksum { .. }));
        assert_eq!(setup.succeeds(), [length, 0]);
    }
}

#[test]
fn another_file_of_that_name_is_not_touched() {
    let setup = Setup::new(&[]);
    fs::write(setup.path(NAME), "mine").unwrap();
    assert!(matches!(setup.fails(), Error::InTheWay { .. }));
    assert_eq!(fs::read_to_string(setup.path(NAME)).unwrap(), "mine");
}

#[test]
fn two_downloads_do_not_share_a_part() {
    let setup = Setup::new(&[]);
    let other = File::create(setup.path(PART)).unwrap();
    other.lock().unwrap();
    assert!(matches!(setup.fails(), Error::Busy { .. }));
    assert_eq!(setup.names(), [PART]);
}

#[test]
fn a_file_too_big_for_the_disk_is_refused_at_once() {
    let setup = Setup::new(&[Fault::Huge]);
    assert!(matches!(setup.fails(), Error::NoSpace { needed: 0x1000_0000_0000_0000, .. }));
    assert!(setup.names().is_empty());
}

#[test]
fn a_server_is_left_alone_when_it_says_so() {
    let (setup, start) = (Setup::new(&[Fault::Answer("429 Too Many Requests\r\nRetry-After: 1")]), Instant::now());
    assert_eq!(setup.succeeds(), [0, 0]);
    assert!(start.elapsed() >= Duration::from_secs(1));
    for answer in ["403 Forbidden", "503 Service Unavailable\r\nRetry-After: 86400"] {
        let setup = Setup::new(&[Fault::Answer(answer)]);
        assert!(matches!(setup.fails(), Error::Refused { .. }));
        assert_eq!(setup.mirror.state().offsets, [0]);
    }
}

#[test]
fn md5_serves_where_there_is_no_sha1_however_the_list_was_saved() {
    let setup = Setup::new(&[]);
    let mut state = setup.mirror.state();
    state.files.remove(&format!("{DIRECTORY}/wikidata-20250106-sha1sums.txt")).unwrap();
    let list = state.files.get_mut(&format!("{DIRECTORY}/wikidata-20250106-md5sums.txt")).unwrap();
    let sum = String::from_utf8_lossy(&list[..32]).to_uppercase();
    *list = format!("\u{FEFF}{sum} *{NAME}\r\n\r\n{sum}  ../{NAME}\r\n").into_bytes();
    drop(state);
    setup.succeeds();
}

#[test]
fn names_that_are_no_dump_are_refused() {
    for name in ["", "all", "enwiki", "enwiki-talk", "en-usage", "../enwiki-usage"] {
        assert!(Dump::named(name, Compression::Bzip2).unwrap_err().contains("all-ttl"));
    }
}
