//! Several inputs that hold one entity at different revisions.

use wikimill_model::EntityId;

use crate::random_rdf::TYPE;
use crate::support::*;

const W: &str = "http://www.wikidata.org/";

fn header(item: u32, revision: u32) -> String {
    let data = format!("<https://www.wikidata.org/wiki/Special:EntityData/Q{item}>");
    format!(
        "{data} {TYPE} <http://schema.org/Dataset> .\n{data} <http://schema.org/version> \"{revision}\"^^<http://www.w3.org/2001/XMLSchema#integer> .\n"
    )
}

/// The parts of an entity, with `word` in every value.
pub struct Version {
    pub header: String,
    terms: String,
    pub claims: String,
    pub statements: String,
    sitelinks: String,
}

pub fn version(item: u32, revision: u32, word: &str) -> Version {
    let (entity, statement) = (format!("<{W}entity/Q{item}>"), format!("<{W}entity/statement/Q{item}-{word}>"));
    let (reference, article) =
        (format!("<{W}reference/{revision:040}>"), format!("<https://en.wikipedia.org/wiki/{word}>"));
    Version {
        header: header(item, revision),
        terms: format!("{entity} <http://www.w3.org/2000/01/rdf-schema#label> \"{word}\"@en .\n"),
        claims: format!("{entity} <{W}prop/direct/P1> \"{word}\" .\n"),
        statements: format!(
            "{entity} <{W}prop/P1> {statement} .\n{statement} <{W}prop/statement/P1> \"{word}\" .\n\
             {statement} <http://www.w3.org/ns/prov#wasDerivedFrom> {reference} .\n{reference} <{W}prop/reference/P2> \"{word}\" .\n"
        ),
        sitelinks: format!(
            "{article} {TYPE} <http://schema.org/Article> .\n{article} <http://schema.org/about> {entity} .\n\
             {article} <http://schema.org/inLanguage> \"en\" .\n{article} <http://schema.org/isPartOf> <https://en.wikipedia.org/> .\n\
             {article} <http://schema.org/name> \"{word}\"@en .\n"
        ),
    }
}

impl Version {
    fn truthy(&self) -> String {
        [&*self.header, &self.terms, &self.claims].concat()
    }

    pub fn full(&self) -> String {
        self.truthy() + &self.statements + &self.sitelinks
    }
}

/// Checks both orders of the inputs, with the entity at an input's edge and between two others.
#[track_caller]
fn assert_merges(one: &str, other: &str, expected: &str) -> Stored {
    let mut last = None;
    for (before, after) in [(header(8, 1), header(9, 1)), Default::default()] {
        let [one, other, expected] = [one, other, expected].map(|text| [&before, text, &after].concat());
        for inputs in [[one.as_bytes(), other.as_bytes()], [other.as_bytes(), one.as_bytes()]] {
            let store = Stored::new(&inputs, &tiny(1 << 20, 100, 2, 1 << 30));
            assert_same(&triples_of(&store), &set_of(expected.as_bytes()), "merge");
            last = Some(store);
        }
    }
    last.unwrap()
}

#[test]
fn a_newer_full_dump_supersedes_everything() {
    let (old, new) = (version(1, 10, "Old"), version(1, 20, "New"));
    assert_merges(&old.full(), &new.full(), &new.full());
    assert_merges(&old.truthy(), &new.full(), &new.full());
    assert_merges(&old.truthy(), &new.truthy(), &new.truthy());
}

#[test]
fn a_newer_truthy_dump_gives_only_terms() {
    let (old, new) = (version(1, 10, "Old"), version(1, 20, "New"));
    assert_merges(
        &old.full(),
        &new.truthy(),
        &[&*new.header, &new.terms, &old.claims, &old.statements, &old.sitelinks].concat(),
    );
}

#[test]
fn copies_at_one_revision_and_loose_lines_are_united() {
    let same = version(1, 10, "Same");
    assert_merges(&same.full(), &same.truthy(), &same.full());
    let extra = version(1, 0, "Extra").terms;
    assert_merges(&same.full(), &extra, &(same.full() + &extra));
}

#[test]
fn the_newer_of_a_redirect_and_an_entity_wins() {
    let entity = version(1, 10, "Old").full();
    let redirect = |revision| {
        header(1, revision) + &format!("<{W}entity/Q1> <http://www.w3.org/2002/07/owl#sameAs> <{W}entity/Q2> .\n")
    };
    let store = assert_merges(&entity, &redirect(20), &redirect(20));
    assert_eq!(store.resolve(EntityId::item(1)).unwrap(), EntityId::item(2));
    assert_merges(&entity, &redirect(5), &entity);
    let (restored, full) = (version(1, 20, "New").truthy(), version(3, 1, "Other").full());
    assert_merges(&(redirect(5) + &full), &restored, &(restored.clone() + &full));
}

#[test]
fn a_reference_stays_while_another_entity_uses_it() {
    let (old, new, other) = (version(1, 10, "Old"), version(1, 20, "New"), version(2, 10, "Old"));
    let other = other.truthy() + &other.statements;
    assert_merges(&(old.full() + &other), &new.full(), &(new.full() + &other));
}

#[test]
fn of_two_items_with_one_article_the_newer_keeps_it() {
    for (revisions, winner) in [([10, 20], 2), ([20, 10], 1)] {
        let dump = version(1, revisions[0], "Moved").full() + &version(2, revisions[1], "Moved").full();
        let store = Stored::new(&[dump.as_bytes()], &tiny(1 << 20, 100, 1, 1 << 30));
        let links = store.sitelinks();
        let title = links.find(links.site("en.wikipedia.org").unwrap(), "Moved").unwrap().unwrap();
        assert_eq!(links.item_of(title).unwrap(), EntityId::item(winner));
        assert_eq!(store.manifest().counts.sitelink_conflicts, 1);
        assert_same(&triples_of(&store), &set_of(dump.as_bytes()), "conflict");
    }
}

#[test]
fn a_reply_with_only_labels_erases_nothing_else() {
    let (bench, old) = (Bench::new(), version(1, 10, "Old"));
    let replies = r#"{"id":"Q1","lastrevid":20,"labels":{"en":{"language":"en","value":"New"}}}
{"id":"Q7","lastrevid":20,"claims":{},"sitelinks":{}}"#;
    let found = triples_of(&bench.store(&[old.full().as_bytes(), replies.as_bytes()], &tiny(1 << 20, 100, 1, 1 << 30)));
    assert!(found.is_superset(&set_of(
        [old.claims, old.statements, old.sitelinks, version(1, 20, "New").terms].concat().as_bytes()
    )));
    assert!(found.is_disjoint(&set_of(old.terms.as_bytes())));
}
