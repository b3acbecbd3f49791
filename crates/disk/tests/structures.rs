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

fn fill(sorter: &Sorter, records: &[Vec<u8>]) {
    for part in records.chunks(3_000) {
        let mut writer = sorter.writer();
        part.iter().for_each(|record| writer.push(record).unwrap());
    }
}

#[test]
fn the_sorter_gives_the_batches_of_a_set_at_any_memory_and_thread_count() {
    let mut rng = Rng::with_seed(1);
    let records: Vec<_> = (0..8_000).map(|_| random_key(&mut rng)).collect();
    let may_end = |last: &[u8], next: &[u8]| last.len() != next.len();
    for size in [BatchSize::Records(70), BatchSize::Bytes(5_000)] {
        let mut expected = Vec::<Vec<&[u8]>>::new();
        for record in records.iter().map(Vec::as_slice).collect::<BTreeSet<_>>() {
            let is_full = |batch: &[&[u8]]| match size {
                BatchSize::Records(count) => batch.len() >= count,
                BatchSize::Bytes(bytes) => batch.iter().map(|record| record.len()).sum::<usize>() >= bytes,
            };
            match expected.last_mut() {
                Some(batch) if !(is_full(batch) && may_end(batch[batch.len() - 1], record)) => batch.push(record),
                _ => expected.push(vec![record]),
            }
        }
        for (memory, threads) in [(8_000, 1), (8_000, 3), (100_000, 4), (1 << 30, 2)] {
            let (scratch, mut batches) = (tempfile::tempdir().unwrap(), Vec::new());
            let sorter = Sorter::new(scratch.path(), memory, threads);
            fill(&sorter, &records);
            let next =
                |sorted: &mut Sorted| sorted.next_batch(size, |batch, next| may_end(batch.last().unwrap(), next));
            let commit = |batch: Records| {
                batches.push(batch);
                Ok(())
            };
            sorter.finish().unwrap().run_ordered(threads, next, || (), |(), batch| Ok(batch), commit).unwrap();
            assert_eq!(Vec::from_iter(batches.iter().map(|batch| Vec::from_iter(batch.iter()))), expected);
            assert_eq!(std::fs::read_dir(scratch.path()).unwrap().count(), 0);
        }
    }
}

#[test]
fn kept_records_outlast_their_sorter_and_damage_to_them_is_noticed() {
    let (scratch, mut rng) = (tempfile::tempdir().unwrap(), Rng::with_seed(2));
    let records: Vec<_> = (0..4_000).map(|_| random_key(&mut rng)).collect();
    let new_sorter = || Sorter::new(scratch.path(), 100_000, 2);
    let first = new_sorter();
    fill(&first, &records[..2_000]);
    let kept = first.keep(3).unwrap();
    fill(&first, &[b"after the checkpoint".to_vec()]);
    drop(first);
    let read_again = || {
        let sorter = new_sorter();
        sorter.restore(&kept)?;
        fill(&sorter, &records[2_000..]);
        sorter.finish()?.next_batch(BatchSize::Bytes(1 << 30), |_, _| true)
    };
    assert!(read_again().unwrap().unwrap().iter().eq(records.iter().map(Vec::as_slice).collect::<BTreeSet<_>>()));
    let mut bytes = std::fs::read(kept[0].path(scratch.path())).unwrap();
    bytes[20] ^= 1;
    std::fs::write(kept[0].path(scratch.path()), bytes).unwrap();
    assert!(matches!(read_again(), Err(Error::Damaged { .. })));
}

#[test]
fn a_table_that_is_resumed_from_a_snapshot_has_the_same_bytes() {
    let (directory, mut rng) = (tempfile::tempdir().unwrap(), Rng::with_seed(3));
    let blobs = Vec::from_iter((0..30).map(|_| vec![rng.u8(..); rng.usize(..60_000)]));
    let write = |name: &str, stop: Option<usize>| {
        let path = directory.path().join(name);
        let mut writer = BlobWriter::create(&path).unwrap();
        for (index, blob) in blobs.iter().enumerate() {
            if stop == Some(index) {
                let snapshot = writer.snapshot(directory.path()).unwrap();
                writer.push(0, &[7; 600_000]).unwrap();
                writer = BlobWriter::resume(&path, &snapshot).unwrap();
            }
            writer.push(index as u64, blob).unwrap();
        }
        (writer.finish().unwrap(), std::fs::read(path).unwrap())
    };
    let whole = write("whole", None);
    assert!([0, 1, 17, 29].into_iter().all(|stop| write("resumed", Some(stop)) == whole));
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

        let ordinals = Vec::from_iter((0..keys.len()).map(|index| (index / 3 * 7919 + index % 3) % keys.len()));
        let mut many = table.keys(ordinals.iter().map(|&ordinal| ordinal as u64));
        for &ordinal in &ordinals {
            let mut found = Vec::new();
            assert_eq!((many.next_into(&mut found).unwrap(), &found), (Some(ordinal as u64), &keys[ordinal]));
        }
        assert_eq!(many.next_into(&mut Vec::new()).unwrap(), None);
        assert!(table.keys([keys.len() as u64]).next_into(&mut Vec::new()).is_err());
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

#[test]
fn an_fst_of_the_wrong_length_or_version_is_refused_even_with_its_checksum() {
    let directory = tempfile::tempdir().unwrap();
    let path = directory.path().join("keys");
    let mut writer = KeyWriter::create(&path).unwrap();
    writer.push(&KeyShard::build([&b"a"[..], b"b"]).unwrap()).unwrap();
    let digest = writer.finish().unwrap();
    let table = KeyTable::open(&path, digest).unwrap();
    assert_eq!(table.ordinal(b"b").unwrap(), Some(1));
    let (length, file) = (table.shard(0).unwrap().1.stems().unwrap().size(), std::fs::read(&path).unwrap());
    drop(table);
    // The length follows the first key, the number of keys and the number of symbols.
    assert_eq!(usize::from(file[4]), length);
    let (version, payload) = (5 + 9 * usize::from(file[3]), digest.payload as usize);
    for (at, byte) in [(4, file[4] + 1), (version, 2)] {
        let mut file = file.clone();
        file[at] = byte;
        let checksum = xxhash_rust::xxh3::xxh3_64(&file[..payload]);
        file[payload..][..8].copy_from_slice(&checksum.to_le_bytes());
        std::fs::write(&path, file).unwrap();
        let table = KeyTable::open(&path, digest).unwrap();
        assert!(table.shard(0).unwrap().1.stems().is_err() && table.ordinal(b"b").is_err());
    }
}

#[test]
fn packed_numbers_come_back_at_every_width() {
    let mut rng = Rng::with_seed(11);
    for bits in 0..=64 {
        let (shift, base) = (rng.u32(0..=64 - bits), rng.u64(..1000));
        let mut number = || rng.u64(..).unbounded_shr(64 - bits).unbounded_shl(shift).wrapping_add(base);
        let lists = [0, 1, 7, 130].map(|count| Vec::from_iter((0..count).map(|_| number())));
        let mut out = Vec::new();
        lists.iter().for_each(|values| put_packed(&mut out, values));
        let (mut rest, mut totals) = (bytes::Cursor(&out), Vec::new());
        for values in &lists {
            let packed = Packed::take(&mut rest, values.len()).unwrap();
            assert_eq!(&Vec::from_iter((0..values.len()).map(|index| packed.get(index))), values);
            assert_eq!(packed.constant().is_some(), values.iter().all(|&value| value == values[0]));
            packed.running_totals(values.len(), 5, &mut totals);
            let total_of = |count| values[..count].iter().fold(5u32, |total, &value| total.wrapping_add(value as u32));
            assert_eq!(totals, Vec::from_iter((0..=values.len()).map(total_of)));
        }
        assert!(rest.is_empty());
    }
}

#[test]
fn an_array_cursor_agrees_with_a_slice_in_any_order() {
    let (directory, mut rng) = (tempfile::tempdir().unwrap(), Rng::with_seed(12));
    for count in [0, 1, 128, 129, 3000] {
        let path = directory.path().join(count.to_string());
        let values = Vec::from_iter(BTreeSet::from_iter((0..count).map(|index| 10 + 3 * index + rng.u64(..3))));
        let mut writer = PackedArrayWriter::create(&path).unwrap();
        values.iter().for_each(|&value| writer.push(value).unwrap());
        let array = PackedArray::open(&path, writer.finish().unwrap()).unwrap();
        let (mut cursor, mut probe) = (array.cursor(), 0);
        for _ in 0..5000 {
            let step = rng.choice([1, 4, 4, 4, 2000]).unwrap();
            probe = (probe + rng.u64(..step)) % (3 * count + 30);
            assert_eq!(cursor.position(probe).unwrap(), values.binary_search(&probe).ok().map(|at| at as u64));
            if rng.u8(..8) == 0 {
                let index = rng.u64(..=count);
                assert_eq!(cursor.get(index).ok(), values.get(index as usize).copied());
                let expected = values[index as usize..].iter().copied().find(|&value| value >= probe);
                assert_eq!(cursor.first_at_least(index..count, probe).unwrap(), expected);
            }
        }
    }
}

#[test]
fn floor_from_finds_the_last_blob_at_or_before_a_key() {
    let (directory, mut rng) = (tempfile::tempdir().unwrap(), Rng::with_seed(13));
    let (path, mut keys) = (directory.path().join("blobs"), Vec::from_iter((0..300).map(|_| rng.u64(5..500))));
    keys.sort_unstable();
    let mut writer = BlobWriter::create(&path).unwrap();
    keys.iter().for_each(|&key| writer.push(key, b"blob").unwrap());
    let table = BlobTable::open(&path, writer.finish().unwrap()).unwrap();
    for _ in 0..3000 {
        let (start, key) = (rng.u64(..300), rng.u64(..510));
        let blobs = start..rng.u64(start + 1..=300);
        let expected = blobs.clone().rfind(|&index| keys[index as usize] <= key).unwrap_or(start);
        assert_eq!(table.floor_from(blobs, key).unwrap(), expected);
    }
}

#[test]
fn symbols_give_back_any_text_whatever_they_were_trained_on() {
    let (mut rng, mut buffer) = (Rng::with_seed(14), Vec::new());
    for count in [0, 1, 50, 3000] {
        let sample = Vec::from_iter((0..count).map(|_| random_key(&mut rng)));
        let (encoder, mut table) = (SymbolEncoder::train(sample.iter().map(Vec::as_slice)), Vec::new());
        encoder.write(&mut table);
        let decoder = SymbolDecoder::parse(&table).unwrap();
        let (mut texts, mut codes, mut ends, mut places) = (Vec::new(), Vec::new(), Vec::new(), Vec::new());
        for round in 0..500 {
            let mut text = random_key(&mut rng);
            text.extend((0..round % 3 * round).map(|_| rng.u8(..)));
            let start = codes.len();
            encoder.compress_into(&text, &mut codes);
            assert_eq!(decoder.decompress(&codes[start..], &mut buffer).unwrap(), text);
            texts.extend(text);
            ends.push((codes.len(), texts.len() as u32));
        }
        assert_eq!(decoder.decompress_all(&codes, &mut places, &mut buffer).unwrap(), texts);
        assert!(ends.iter().all(|&(code, text)| places[code] == text));
        assert!(decoder.decompress_all(&[255], &mut places, &mut buffer).is_err());
        assert!(decoder.decompress(&[255], &mut buffer).is_err());
    }
}
