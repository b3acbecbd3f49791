//! Several revisions of an entity within one input, against a conversion of only the newest.

use fastrand::Rng;
use serde_json::json;
use wikimill_dump::syntax::Syntax;
use wikimill_ingest::{Error, Options};
use wikimill_model::EntityId;

use crate::merging::version;
use crate::support::*;
use crate::syntaxes::in_parts;

/// Revisions of one item often share a word, and so a title and a statement's name.
fn word(item: u32, revision: u32) -> String {
    format!("Item{item}word{}", revision % 3)
}

fn as_ntriples(item: u32, revision: u32) -> String {
    // A reference is named after the revision, which must therefore differ between items.
    version(item, 10 * revision + item, &word(item, revision)).full()
}

fn as_json(item: u32, revision: u32) -> String {
    let word = word(item, revision);
    let snak = json!({"snaktype": "value", "property": "P1", "datavalue": {"type": "string", "value": word}});
    let mut entity = json!({
        "id": format!("Q{item}"),
        "labels": {"en": {"language": "en", "value": word}},
        "claims": {"P1": [{"id": format!("Q{item}${word}"), "mainsnak": snak, "references": [{"snaks": {"P1": [snak]}}]}]},
        "sitelinks": {"enwiki": {"site": "enwiki", "title": word}},
    });
    if revision > 0 {
        entity["lastrevid"] = revision.into();
    }
    format!("{entity}\n")
}

#[test]
fn the_highest_revision_wins_wherever_it_stands() {
    let bench = Bench::new();
    for seed in 0..24 {
        let mut rng = Rng::with_seed(seed);
        let (syntax, write): (_, fn(u32, u32) -> String) =
            if seed % 2 == 0 { (Syntax::NTriples, as_ntriples) } else { (Syntax::Json, as_json) };
        // In JSON, revision 0 stands for none.
        let lowest = u32::from(syntax == Syntax::NTriples);
        let edits = Vec::from_iter((0..rng.usize(2..40)).map(|_| (rng.u32(1..8), rng.u32(lowest..9))));
        let distinct = std::collections::BTreeSet::from_iter(edits.iter().copied());
        let newest = std::collections::BTreeMap::from_iter(distinct.iter().copied());
        let text: String = edits.iter().map(|&(item, revision)| write(item, revision)).collect();
        let only_newest: String = newest.iter().map(|(&item, &revision)| write(item, revision)).collect();

        let (chunk_bytes, page_triples) = (rng.choice([150, 2_000, 1 << 20]), rng.choice([1, 30, 5_000]));
        let options = |threads| Options {
            syntax: Some(syntax),
            ..tiny(chunk_bytes.unwrap(), page_triples.unwrap(), threads, 1 << 30)
        };
        let expected = triples_of(&bench.store(&[only_newest.as_bytes()], &options(1)));
        let files = [1, 3].map(|threads| {
            let store = bench.store(&[text.as_bytes()], &options(threads));
            assert_same(&triples_of(&store), &expected, seed);
            assert_eq!(store.manifest().superseded_revisions, (distinct.len() - newest.len()) as u64);
            table_files(store.path())
        });
        assert_eq!(files[0], files[1]);
        assert_same(&in_parts(&bench, text.as_bytes(), 4, &options(2)).unwrap(), &expected, seed);
    }
}

#[test]
fn thousands_of_revisions_leave_one() {
    let text: String = (1..3_000).map(|revision| as_ntriples(1, revision)).collect();
    let store = Stored::new(&[text.as_bytes()], &tiny(1 << 20, 100, 2, 1 << 30));
    assert_same(&triples_of(&store), &set_of(as_ntriples(1, 2_999).as_bytes()), "stream");
}

#[test]
fn joined_exports_keep_only_the_newer_articles() {
    let options = tiny(1 << 20, 100, 1, 1 << 30);
    let dumps = [10, 20].map(|revision| as_ntriples(1, revision) + &as_ntriples(2, revision + 1));
    let [old, new] = dumps.each_ref().map(|dump| export(&Stored::new(&[dump.as_bytes()], &options)).unwrap());
    for joined in [[&old[..], &new].concat(), [&new[..], &old].concat()] {
        assert_same(&triples_of(&Stored::new(&[&joined], &options)), &set_of(dumps[1].as_bytes()), "exports");
    }
}

#[test]
fn revisions_whose_lines_are_mixed_are_refused() {
    let (bench, text) = (Bench::new(), [as_ntriples(1, 10), as_ntriples(2, 10), as_ntriples(1, 20)].concat());
    for seed in 0..20 {
        let mut lines = Vec::from_iter(text.split_inclusive('\n'));
        if seed == 0 {
            lines.sort_unstable()
        } else {
            Rng::with_seed(seed).shuffle(&mut lines)
        }
        let refused = bench.convert(&[lines.concat().as_bytes()], &tiny(1 << 20, 100, 1, 1 << 30));
        assert!(matches!(refused, Err(Error::MixedRevisions { entity, .. }) if entity == EntityId::item(1)));
    }
}

#[test]
fn a_dump_that_is_shuffled_and_split_loses_nothing() {
    let dump = generated(40, 5);
    let mut lines = Vec::from_iter(dump.split_inclusive(|&byte| byte == b'\n'));
    for is_shuffled in [false, true] {
        if is_shuffled {
            Rng::with_seed(5).shuffle(&mut lines);
        }
        // Blank nodes belong to their file, so they cannot be split.
        lines.retain(|line| !line.windows(2).any(|pair| pair == b"_:"));
        let pieces = Vec::from_iter(lines.chunks(lines.len() / 7).map(<[_]>::concat));
        let options = Options { allow_truncated: true, ..tiny(1 << 20, 500, 2, 1 << 30) };
        let store = Stored::new(&Vec::from_iter(pieces.iter().map(Vec::as_slice)), &options);
        assert_same(&triples_of(&store), &set_of(&lines.concat()), is_shuffled);
    }
}

#[test]
fn a_redirect_in_a_reply_is_as_new_as_its_target() {
    let options = tiny(1 << 20, 100, 1, 1 << 30);
    for (target_revision, resolves_to) in [(0, 1), (5, 1), (20, 2)] {
        let reply = as_json(2, target_revision).replacen('{', r#"{"redirects":{"from":"Q1","to":"Q2"},"#, 1);
        let (entity, reply) = (as_json(1, 10), reply.as_bytes());
        let entity = entity.as_bytes();
        for inputs in
            [&[entity, reply][..], &[reply, entity], &[&[entity, reply].concat()], &[&[reply, entity].concat()]]
        {
            let store = Stored::new(inputs, &options);
            assert_eq!(store.resolve(EntityId::item(1)).unwrap(), EntityId::item(resolves_to));
            assert_eq!(store.sitelinks().titles_of(EntityId::item(1)).unwrap().len(), usize::from(resolves_to == 1));
        }
    }
}
