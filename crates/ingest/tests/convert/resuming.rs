//! Interrupted runs and runs in parts give the store that one whole run gives.

use std::io::Read;
use std::path::Path;
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};
use std::sync::{Arc, Mutex};

use sha1::Digest;
use wikimill_dump::container::Remote;
use wikimill_ingest::{
    Error, Event, Observer, Options, Part, convert, finish_downloaded, link_parts, unfinished_downloads,
};
use wikimill_segment::Segment;

use crate::support::*;

#[test]
fn a_run_stopped_anywhere_resumes_without_rereading() {
    let (bench, dump) = (Bench::new(), [&generated(100, 4)[..], b"not a triple\n"].concat());
    let (inputs, output) = (bench.write(&[&dump, &generated(40, 5)]), bench.path("store"));
    let whole = convert(&inputs, &output, &resumable(), &|_| true).unwrap();
    let (files, rejects) = (table_files(&output), std::fs::read(bench.path("store.rejects")).unwrap());
    for event in [2, 5, 11, 14, 25] {
        std::fs::remove_dir_all(&output).unwrap();
        assert!(convert(&inputs, &output, &resumable(), &stop_at(event)).is_err());
        assert!(!output.exists());
        let mut hopeless = resumable();
        hopeless.resources.temp_dir = Some(inputs[0].join("not-a-directory"));
        assert!(convert(&inputs, &output, &hopeless, &|_| true).is_err());
        let resumed = convert(&inputs, &output, &resumable(), &|_| true).unwrap();
        assert!(resumed.text_bytes < whole.text_bytes, "{event}");
        assert_eq!(table_files(&output), files, "{event}");
        assert_eq!(std::fs::read(bench.path("store.rejects")).unwrap(), rejects);
        assert!(!bench.path("store.partial").exists());
    }
}

/// The steps of linking that a run went through, each with its number of batches. It stops in the batch `stop`.
fn link_steps(inputs: &[std::path::PathBuf], options: &Options, stop: (&str, usize)) -> Vec<(&'static str, usize)> {
    let steps = Mutex::new(Vec::<(&str, usize)>::new());
    let observe = |event: Event<'_>| {
        let (Event::Linking(step), mut steps) = (event, steps.lock().unwrap()) else { return true };
        let at =
            steps.iter().position(|known| known.0 == step).unwrap_or_else(|| (steps.len(), steps.push((step, 0))).0);
        steps[at].1 += 1;
        steps[at] != stop
    };
    let outcome = convert(inputs, &inputs[0].with_file_name("store"), options, &observe);
    assert_eq!(outcome.is_ok(), stop.0.is_empty(), "{stop:?}: {outcome:?}");
    steps.into_inner().unwrap()
}

const NEVER: (&str, usize) = ("", 0);

#[test]
fn a_run_stopped_while_linking_repeats_only_the_step_that_it_was_in() {
    let (bench, dump) = (Bench::new(), generated(150, 4));
    let (inputs, output) = (bench.write(&[&dump, &generated(20, 4)]), bench.path("store"));
    // So few triples a page also make the rounds of gathering short.
    let options = Options { index: "P214".parse().unwrap(), page_triples: 20, ..resumable() };
    let (all, files) = (link_steps(&inputs, &options, NEVER), table_files(&output));
    let batches = |steps: &[(&str, usize)], step| steps.iter().find(|it| it.0 == step).map_or(0, |it| it.1);
    let gathered = batches(&all, "gathering pages");
    for (stop, finished) in [
        (("gathering pages", gathered - 2), "sampling descriptions"),
        (("uniting references and articles", 1), "gathering pages"),
        (("indexing titles", 1), "uniting references and articles"),
        (("ranking titles", 1), "numbering terms"),
        (("names", 1), "ranking titles"),
        (("indexing external ids", 1), "columns"),
    ] {
        std::fs::remove_dir_all(&output).unwrap();
        link_steps(&inputs, &options, stop);
        // Neither the threads nor the place for temporary files need be the same.
        let mut other = options.clone();
        (other.resources.threads, other.resources.temp_dir) = (3, Some(bench.path("elsewhere")));
        let resumed = link_steps(&inputs, if stop.0 == "indexing titles" { &other } else { &options }, NEVER);
        assert!(batches(&all, finished) > 0 && batches(&resumed, finished) == 0, "{stop:?}: {resumed:?}");
        assert!(batches(&resumed, "gathering pages") < gathered / 2, "{stop:?}: {resumed:?}");
        assert_eq!(table_files(&output), files, "{stop:?}");
        assert!(!bench.path("store.partial").exists());
    }
}

fn log_files(directory: &Path) -> usize {
    let names = std::fs::read_dir(directory).unwrap().map(|entry| entry.unwrap().file_name());
    names.filter(|name| name.to_string_lossy().starts_with("frames-")).count()
}

#[test]
fn the_log_goes_once_it_is_read_and_a_run_that_then_loses_a_file_waits_for_it() {
    let (bench, dump) = (Bench::new(), generated(100, 4));
    let (inputs, partial) = (bench.write(&[&dump]), bench.path("store.partial"));
    link_steps(&inputs, &resumable(), ("gathering pages", 1));
    assert!(log_files(&partial) > 0);
    link_steps(&inputs, &resumable(), ("columns", 1));
    assert_eq!(log_files(&partial), 0);
    let table = std::fs::read_dir(partial.join("store")).unwrap().next().unwrap().unwrap();
    std::fs::rename(table.path(), bench.path("aside")).unwrap();
    let run = || convert(&inputs, &bench.path("store"), &resumable(), &|_| true);
    assert!(matches!(run(), Err(Error::LostWork { file, .. }) if file.file_name() == table.path().file_name()));
    std::fs::rename(bench.path("aside"), table.path()).unwrap();
    assert_eq!(run().unwrap().text_bytes, 0);
    assert_same(&triples_of(&Segment::open(&bench.path("store")).unwrap()), &set_of(&dump), "put back");
}

#[test]
fn nothing_stays_in_a_temporary_directory_that_a_later_run_does_not_use() {
    let (bench, dump) = (Bench::new(), generated(100, 4));
    let (inputs, mut first) = (bench.write(&[&dump]), resumable());
    first.resources.temp_dir = Some(bench.path("full"));
    for starts_over in [false, true] {
        link_steps(&inputs, &first, ("indexing titles", 1));
        assert_eq!(bench.path("full").read_dir().unwrap().count(), 1);
        let report = convert(&inputs, &bench.path("store"), &Options { strict: starts_over, ..resumable() }, &|_| true);
        assert_eq!(report.unwrap().text_bytes > 0, starts_over);
        assert_eq!(bench.path("full").read_dir().unwrap().count(), 0);
        assert_same(&triples_of(&Segment::open(&bench.path("store")).unwrap()), &set_of(&dump), starts_over);
    }
}

#[test]
fn a_changed_input_or_option_starts_over() {
    let (bench, dump, other) = (Bench::new(), generated(100, 4), generated(100, 6));
    let output = bench.path("store");
    for (second, strict) in [(&other, false), (&dump, true)] {
        assert!(convert(&bench.write(&[&dump]), &output, &resumable(), &stop_at(4)).is_err());
        let inputs = if strict { vec![bench.path("dump-0.nt")] } else { bench.write(&[second]) };
        let report = convert(&inputs, &output, &Options { strict, ..resumable() }, &|_| true).unwrap();
        assert_eq!(report.text_bytes, second.len() as u64);
        assert_same(&triples_of(&Segment::open(&output).unwrap()), &set_of(second), strict);
    }
}

#[test]
fn two_runs_cannot_write_one_store() {
    let bench = Bench::new();
    let (inputs, output) = (bench.write(&[&generated(20, 4)]), bench.path("store"));
    let refusals = AtomicU32::new(0);
    let compete = |_: Event<'_>| {
        let second = convert(&inputs, &output, &resumable(), &|_| true);
        refusals.fetch_add(1, Relaxed);
        matches!(second, Err(Error::Busy(_)))
    };
    convert(&inputs, &output, &resumable(), &compete).unwrap();
    assert!(refusals.into_inner() > 0);
}

#[test]
fn parts_link_in_any_order_unless_one_is_missing_repeated_or_foreign() {
    let (bench, dump) = (Bench::new(), generated(60, 7));
    let inputs = bench.write(&[&dump, &generated(60, 8)]);
    let part = |input: usize, number, count| {
        let path = bench.path(&format!("part-{input}-{number}-{count}"));
        convert(&inputs[input..=input], &path, &Options { part: Some(Part { number, count }), ..resumable() }, &|_| {
            true
        })
        .unwrap();
        path
    };
    let link = |parts: &[std::path::PathBuf]| link_parts(parts, &bench.path("store"), &resumable(), &|_| true);
    for count in [1, 3, 40] {
        link(&Vec::from_iter((1..=count).rev().map(|number| part(0, number, count)))).unwrap();
        assert_same(&triples_of(&Segment::open(&bench.path("store")).unwrap()), &set_of(&dump), count);
    }
    for (parts, complaint) in [
        (vec![part(0, 2, 2)], "part 1/2 is missing"),
        (vec![part(0, 1, 2), part(0, 1, 2), part(0, 2, 2)], "both part 1/2"),
        (vec![part(0, 1, 2), part(1, 2, 2)], "another dump"),
        (vec![part(0, 1, 2), bench.path("store")], "is not a part"),
    ] {
        let error = link(&parts).unwrap_err().to_string();
        assert!(error.contains(complaint), "{error}");
    }
}

#[derive(Default)]
struct Server {
    /// Each offset that was asked for.
    offsets: Vec<u64>,
    /// It still serves the first bytes.
    is_down: bool,
    flips_a_bit: bool,
}

#[test]
fn a_remote_dump_is_resumed_where_it_stopped_and_keeps_its_checksum() {
    let (bench, dump) = (Bench::new(), generated(100, 4));
    let mut packed = Vec::new();
    bzip2::read::BzEncoder::new(&dump[..], bzip2::Compression::fast()).read_to_end(&mut packed).unwrap();
    let sha1 = String::from_iter(sha1::Sha1::digest(&packed).iter().map(|byte| format!("{byte:02x}")));
    let (server, size) = (Arc::new(Mutex::new(Server::default())), packed.len() as u64);
    let state = server.clone();
    let read_from = move |offset: u64| -> Box<dyn Read + Send> {
        let (mut server, mut bytes) = (state.lock().unwrap(), packed.clone());
        server.offsets.push(offset);
        bytes[packed.len() * 3 / 4] ^= u8::from(server.flips_a_bit && offset > 0);
        // Reading a directory fails.
        match server.is_down && offset > 0 {
            true => Box::new(std::fs::File::open(".").unwrap()),
            false => Box::new(std::io::Cursor::new(bytes.split_off(offset as usize))),
        }
    };
    let (name, checksum) = ("dump.nt.bz2".to_owned(), format!("sha1:{sha1}"));
    let remote = Remote { name: name.clone(), size: Some(size), checksum, read_from: Arc::new(read_from) };
    let (options, output) = (Options { remote_dumps: vec![remote], ..resumable() }, bench.path("store"));
    let run = |observe: Observer<'_>| convert(&[name.clone().into()], &output, &options, observe);

    assert!(matches!(run(&stop_at(4)), Err(Error::Interrupted)));
    assert_eq!(unfinished_downloads(&output).unwrap().0, [&name[..]]);
    assert!(finish_downloaded(&output, &resumable(), &|_| true).is_none());
    server.lock().unwrap().is_down = true;
    assert!(matches!(run(&|_| true), Err(Error::Container(_))));
    *server.lock().unwrap() = Server { flips_a_bit: true, ..Server::default() };
    assert!(matches!(run(&|_| true), Err(Error::DamagedDownload(_))));
    *server.lock().unwrap() = Server::default();
    assert!(matches!(run(&|event| !matches!(event, Event::Linking(_))), Err(Error::Interrupted)));
    assert!(matches!(server.lock().unwrap().offsets[..], [0, offset] if offset > size / 2));
    assert!(finish_downloaded(&output, &Options { strict: true, ..resumable() }, &|_| true).is_none());
    finish_downloaded(&output, &resumable(), &|_| true).unwrap().unwrap();
    assert_same(&triples_of(&Segment::open(&output).unwrap()), &set_of(&dump), "resumed");
}
