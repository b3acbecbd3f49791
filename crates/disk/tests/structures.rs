//! Each structure against the plain standard-library equivalent.

use std::collections::BTreeSet;
use std::ops::ControlFlow;

use fastrand::Rng;
use wikimill_disk::*;

fn random_key(rng: &mut Rng) -> Vec<u8> {
    let mut key = vec![b'p'; rng.choice([0, 0, 8, 21]).unwrap()];
    key.extend((0..rng.usize(0..12)).map(|_| rng.choice([0, 1, b'a', 255]).unwrap()));
    key
}

#[test]
fn the_sorter_agrees_with_a_set_at_any_memory() {
    for (seed, memory) in [(1, 2_000), (2, 100_000), (3, 1 << 30)] {
        let scratch = tempfile::tempdir().unwrap();
        let mut rng = Rng::with_seed(seed);
        let records: Vec<_> = (0..8_000).map(|_| random_key(&mut rng)).collect();
        let sorter = Sorter::new(scratch.path(), memory, 2);
        for part in records.chunks(3_000) {
            let mut writer = sorter.writer();
            part.iter().for_each(|record| writer.push(record).unwrap());
        }
        let all = sorter.finish().unwrap().next_batch(|_, _| false).unwrap().unwrap();
        assert!(all.iter().eq(records.iter().map(Vec::as_slice).collect::<BTreeSet<_>>()));
        assert_eq!(std::fs::read_dir(scratch.path()).unwrap().count(), 0);
    }
}

#[test]
fn columns_return_and_find_their_values() {
    let directory = tempfile::tempdir().unwrap();
    let path = directory.path().join("column");
    let mut rng = Rng::with_seed(4);
    for bits in 0..=64 {
        let mut values: Vec<u64> = (0..rng.usize(0..400)).map(|_| rng.u64(..).unbounded_shr(64 - bits)).collect();
        values.sort();
        let mut writer = PackedArrayWriter::create(&path).unwrap();
        values.iter().for_each(|&value| writer.push(value).unwrap());
        let column = PackedArray::open(&path, writer.finish().unwrap()).unwrap();
        for (index, &value) in values.iter().enumerate() {
            assert_eq!(column.get(index as u64).unwrap(), value);
            for probe in [value, value.wrapping_add(1)] {
                assert_eq!(column.lower_bound(probe).unwrap(), values.partition_point(|&v| v < probe) as u64);
                let range = rng.usize(..=index)..rng.usize(index..=values.len());
                let expected = values[range.clone()].iter().copied().find(|&value| value >= probe);
                assert_eq!(column.first_at_least(range.start as u64..range.end as u64, probe).unwrap(), expected);
            }
        }
        assert!(column.get(values.len() as u64).is_err());
    }
}

#[test]
fn keys_go_to_ordinals_and_back() {
    let directory = tempfile::tempdir().unwrap();
    let path = directory.path().join("keys");
    let mut rng = Rng::with_seed(5);
    // Some begin alike for longer than an FST goes, with bytes too rare to have a symbol.
    let long = Vec::from_iter((0..=255).cycle().take(600));
    let mut draw = || [&long[..rng.choice([0, 0, 0, 0, 255, 256, 600]).unwrap()], &random_key(&mut rng)].concat();
    for (count, shard_keys) in [(0, 1), (40, 1), (3_000, 97), (9_000, 4_000)] {
        let keys = Vec::from_iter((0..count).map(|_| draw()).collect::<BTreeSet<_>>());
        let mut writer = KeyWriter::create(&path).unwrap();
        for shard in keys.chunks(shard_keys) {
            writer.push(&KeyShard::build(shard.iter().map(Vec::as_slice)).unwrap()).unwrap();
        }
        let table = KeyTable::open(&path, writer.finish().unwrap()).unwrap();
        for (ordinal, key) in keys.iter().enumerate() {
            let mut found = b"kept".to_vec();
            table.key_into(ordinal as u64, &mut found).unwrap();
            assert_eq!(found, [b"kept", &key[..]].concat());
            assert_eq!(table.ordinal(key).unwrap(), Some(ordinal as u64));
        }
        for probe in (0..500).map(|_| draw()).chain(keys.iter().map(|key| key[..key.len() / 2].to_vec())) {
            let next = keys.partition_point(|key| *key < probe);
            let expected =
                |matches: &dyn Fn(&[u8]) -> bool| keys.get(next).filter(|key| matches(key)).map(|_| next as u64);
            assert_eq!(table.ordinal(&probe).unwrap(), expected(&|key| key == probe));
            assert_eq!(table.first_with(&probe).unwrap(), expected(&|key| key.starts_with(&probe)));
        }
        let (start, mut scanned) = (keys.len() / 3, Vec::new());
        let visit = |key: &[u8], ordinal| {
            scanned.push((key.to_vec(), ordinal as usize));
            ControlFlow::Continue(())
        };
        table.scan_from(start as u64, visit).unwrap();
        assert_eq!(scanned, Vec::from_iter(keys.iter().cloned().zip(0..).skip(start)));
        assert!(table.key_into(keys.len() as u64, &mut Vec::new()).is_err());
    }
    assert!(KeyShard::build([&b"b"[..], b"a"]).is_err());
}

#[test]
fn any_flipped_bit_is_noticed() {
    let directory = tempfile::tempdir().unwrap();
    let path = directory.path().join("blobs");
    let mut writer = BlobWriter::create(&path).unwrap();
    (0..5).for_each(|key| writer.push(key, &[key as u8; 9_000]).unwrap());
    let digest = writer.finish().unwrap();
    let clean = std::fs::read(&path).unwrap();
    assert_eq!(BlobTable::open(&path, digest).unwrap().find(3).unwrap().unwrap(), [3; 9_000]);
    for at in (0..clean.len()).step_by(997).chain(clean.len() - 140..clean.len()) {
        let mut damaged = clean.clone();
        damaged[at] ^= 4;
        std::fs::write(&path, damaged).unwrap();
        let read_all = BlobTable::open(&path, digest).and_then(|table| (0..5).try_for_each(|i| table.get(i).map(drop)));
        assert!(read_all.is_err(), "byte {at}");
    }
}

#[test]
fn results_arrive_in_order_and_the_earliest_error_wins() {
    for threads in [1, 2, 7] {
        let (mut jobs, mut seen) = (0..1_000u32, Vec::new());
        let work = |(): &mut (), job| if job >= 700 { Err(job) } else { Ok(job) };
        let outcome = run_ordered(
            threads,
            || Ok(jobs.next()),
            || (),
            work,
            |job| {
                seen.push(job);
                Ok(())
            },
        );
        assert_eq!((outcome, seen), (Err(700), (0..700).collect()));
    }
}

#[test]
fn a_panicking_worker_ends_the_run() {
    let run = || {
        let mut jobs = 0..;
        let work = |(): &mut (), job: u64| if job == 50 { panic!("on purpose") } else { Ok::<_, ()>(()) };
        run_ordered(3, || Ok(jobs.next()), || (), work, Ok)
    };
    assert!(std::panic::catch_unwind(run).is_err());
}

/// Found by fuzzing: an export went through every title that the count promised.
#[test]
fn an_impossible_count_is_refused_even_with_its_checksum() {
    let directory = tempfile::tempdir().unwrap();
    let path = directory.path().join("keys");
    let digest = KeyWriter::create(&path).unwrap().finish().unwrap();
    let mut file = std::fs::read(&path).unwrap();
    file[14] = 1;
    let checksum = xxhash_rust::xxh3::xxh3_64(&file[..16]);
    file[16..24].copy_from_slice(&checksum.to_le_bytes());
    std::fs::write(&path, file).unwrap();
    assert!(KeyTable::open(&path, digest).is_err_and(|error| error.to_string().contains("more items")));
}
