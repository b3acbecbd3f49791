//! An input's size and checksum are those of the file, however it was read.

use sha1::{Digest, Sha1};
use wikimill_dump::container::Container;
use wikimill_ingest::{Options, Part, Report, convert, link_parts};
use xxhash_rust::xxh3::xxh3_128;

use crate::support::*;

fn expected(container: Container, file: &[u8], block_bytes: usize) -> String {
    if container != Container::Plain {
        return format!("sha1:{}", String::from_iter(Sha1::digest(file).iter().map(|byte| format!("{byte:02x}"))));
    }
    let lines = String::from_iter(file.chunks(block_bytes).map(|block| format!("{:032x}\n", xxh3_128(block))));
    format!("xxh128-blocks-{block_bytes}:{:032x}", xxh3_128(lines.as_bytes()))
}

#[test]
fn whole_resumed_and_linked_runs_record_the_files_checksum() {
    let (bench, text) = (Bench::new(), generated(100, 4));
    for container in [Container::Plain, Container::Gzip, Container::Bzip2, Container::Zstd] {
        let pack = |piece: &[u8]| {
            let mut piece = piece.to_vec();
            container.pack(&mut piece).map(|()| piece).unwrap()
        };
        let file = Vec::from_iter(text.chunks(400_000).flat_map(pack));
        let (inputs, output) = (bench.write(&[&file]), bench.path("store"));
        let checksum = expected(container, &file, resumable().container.chunk_bytes);
        let check = |report: Report, how: &str| {
            let input = report.manifest.unwrap().inputs.remove(0);
            assert_eq!(
                (input.bytes, input.checksum.as_ref()),
                (Some(file.len() as u64), Some(&checksum)),
                "{container} {how}"
            );
        };
        check(convert(&inputs, &output, &resumable(), &|_| true).unwrap(), "whole");
        assert!(convert(&inputs, &output, &resumable(), &stop_at(3)).is_err());
        let resumed = convert(&inputs, &output, &resumable(), &|_| true).unwrap();
        assert!(container == Container::Zstd || resumed.text_bytes < text.len() as u64, "{container}");
        check(resumed, "resumed");

        for count in [3, 20].into_iter().filter(|_| container != Container::Zstd) {
            let part = |number| {
                let (path, part) = (bench.path(&format!("part-{number}")), Some(Part { number, count }));
                convert(&inputs, &path, &Options { part, ..resumable() }, &|_| true).map(|_| path).unwrap()
            };
            check(
                link_parts(&Vec::from_iter((1..=count).map(part)), &output, &resumable(), &|_| true).unwrap(),
                "linked",
            );
        }
    }
}

#[test]
fn the_checksum_of_a_cut_file_covers_all_of_it() {
    let (bench, mut file) = (Bench::new(), generated(40, 4));
    Container::Gzip.pack(&mut file).unwrap();
    file.truncate(file.len() / 2);
    let report = bench.convert(&[&file], &Options { allow_truncated: true, ..resumable() }).unwrap();
    assert_eq!(report.manifest.unwrap().inputs[0].checksum, Some(expected(Container::Gzip, &file, 0)));
}
