//! `download`, from a mirror on loopback. The library's tests cover more ways for it to misbehave.

#[allow(dead_code)]
#[path = "../../crates/net/tests/download/mirror.rs"]
mod mirror;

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
