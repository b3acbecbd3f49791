//! `download`, and `convert` of a dump by its name, from a mirror on loopback. The library's tests cover more ways for it to misbehave.

#[allow(dead_code)]
#[path = "../../crates/net/tests/download/mirror.rs"]
mod mirror;

use std::io::Write;

use mirror::{Fault, Mirror};

use crate::support::Sandbox;

const REMOTE: &str = "dewiki/20250101/dewiki-20250101-wbc_entity_usage.sql.gz";
const LOCAL: &str = "dumps/dewiki-20250101-wbc_entity_usage.sql.gz";

#[test]
fn a_second_run_finishes_the_first_and_prints_the_path() {
    let (sandbox, mirror) = (Sandbox::new(), Mirror::start());
    mirror.publish(REMOTE, b"some usage");
    mirror.state().faults.push_back(Fault::Cut(4));
    let command = ["download", "dewiki-usage", "-o", "dumps", "--mirror", &mirror.url, "--retries", "0"];
    assert!(sandbox.fails(1, &command).contains("Run the same command again"));
    assert!(!sandbox.path(LOCAL).exists());
    assert_eq!(sandbox.ok(&command).trim_end().replace('\\', "/"), LOCAL);
    assert_eq!(sandbox.read(LOCAL), "some usage");
    assert_eq!(mirror.state().offsets, [0, 4]);
}

#[test]
fn gzip_can_be_chosen_and_is_checked() {
    let (sandbox, mirror) = (Sandbox::new(), Mirror::start());
    let remote = "wikidatawiki/entities/20250108/wikidata-20250108-truthy-BETA.nt.gz";
    mirror.publish(remote, b"published");
    mirror.state().files.insert(remote.into(), b"served".into());
    let error = sandbox.fails(1, &["download", "truthy", "--gzip", "--mirror", &mirror.url]);
    assert!(error.contains(remote) && error.contains("checksum"), "{error}");
    assert_eq!(sandbox.path("").read_dir().unwrap().count(), 0);
}

#[test]
fn a_wrong_name_or_date_is_refused_before_any_request() {
    let (sandbox, mirror) = (Sandbox::new(), Mirror::start());
    assert!(sandbox.fails(2, &["download", "everything", "--mirror", &mirror.url]).contains("all-ttl"));
    assert!(sandbox.fails(2, &["download", "truthy", "--date", "May", "--mirror", &mirror.url]).contains("20250106"));
    assert!(mirror.state().requests.is_empty());
}

/// Publishes a generated dump of this day, and returns its place on the mirror and its bytes.
fn publish_dump(sandbox: &Sandbox, mirror: &Mirror, day: &str, entities: &str) -> (String, Vec<u8>) {
    let mut encoder = bzip2::write::BzEncoder::new(Vec::new(), bzip2::Compression::fast());
    encoder.write_all(sandbox.ok(&["generate", "--entities", entities, "--syntax", "ttl"]).as_bytes()).unwrap();
    let (path, packed) =
        (format!("wikidatawiki/entities/{day}/wikidata-{day}-all-BETA.ttl.bz2"), encoder.finish().unwrap());
    mirror.publish(&path, &packed);
    (path, packed)
}

#[test]
fn a_dump_is_converted_by_its_name_through_broken_connections_and_is_not_kept() {
    let (sandbox, mirror) = (Sandbox::new(), Mirror::start());
    publish_dump(&sandbox, &mirror, "20250101", "20");
    let (_, packed) = publish_dump(&sandbox, &mirror, "20250108", "30");
    let too_far = Fault::Answer("416 Range Not Satisfiable");
    let faults = [Fault::Cut(10), Fault::Cut(700), Fault::IgnoreRange(900), Fault::Answer("200 OK"), Fault::Cut(950)];
    mirror.state().faults.extend(faults.into_iter().chain([too_far]));
    let run = sandbox.run(&["convert", "all-ttl", "-o", "streamed", "--mirror", &mirror.url]);
    assert!(run.code == 0 && run.stderr.contains("trying again"), "{}", run.stderr);
    assert_eq!(sandbox.path("").read_dir().unwrap().count(), 1);

    sandbox.write("wikidata-20250108-all-BETA.ttl.bz2", packed);
    sandbox.ok(&["convert", "wikidata-20250108-all-BETA.ttl.bz2", "-o", "saved"]);
    assert_eq!(sandbox.read("streamed/manifest"), sandbox.read("saved/manifest"));

    sandbox.ok(&["convert", "all-ttl", "-o", "older", "--date", "2025-01-01", "--mirror", &mirror.url]);
    assert!(sandbox.ok(&["info", "older"]).contains("wikidata-20250101-all-BETA.ttl.bz2"));
}

#[test]
fn a_dump_without_its_published_checksum_gives_no_store() {
    let (sandbox, mirror) = (Sandbox::new(), Mirror::start());
    let (_, other) = publish_dump(&sandbox, &mirror, "20250101", "20");
    let (path, _) = publish_dump(&sandbox, &mirror, "20250108", "30");
    mirror.state().files.insert(path, other);
    let command = ["convert", "all-ttl", "-o", "wd", "--mirror", &mirror.url];
    assert!(sandbox.fails(1, &command).contains("not the published sha1:"));
    mirror.state().files.retain(|path, _| !path.contains("sha1sums"));
    assert!(sandbox.fails(1, &command).contains("wikimill download all-ttl"));
    assert_eq!(sandbox.path("").read_dir().unwrap().count(), 0);
}

#[test]
fn a_file_with_the_name_of_a_dump_is_read_and_no_mirror_is_asked() {
    let (sandbox, mirror) = (Sandbox::new(), Mirror::start());
    sandbox.ok(&["generate", "--entities", "20", "--truthy", "-o", "truthy"]);
    sandbox.ok(&["convert", "truthy", "-o", "wd", "--mirror", &mirror.url]);
    assert!(mirror.state().requests.is_empty());
}
