//! A store gives back exactly the set of triples that went in.

use fastrand::Rng;
use wikimill_model::{EntityId, Term};
use wikimill_segment::Posting;

use crate::random_rdf;
use crate::support::*;

#[test]
fn near_misses_of_every_inline_form_survive_in_any_order_and_layout() {
    for seed in 0..60 {
        let mut rng = Rng::with_seed(seed);
        let entities = rng.usize(1..25);
        let mut lines = random_rdf::lines(&mut rng, entities);
        match seed % 3 {
            0 => rng.shuffle(&mut lines),
            1 if seed % 2 == 0 => lines.sort(),
            _ => {}
        }
        let text = lines.concat();
        let memory = rng.choice([300_000, 1 << 30]).unwrap();
        let options = tiny(
            rng.choice([97, 3_000, 1 << 20]).unwrap(),
            rng.choice([1, 20, 5_000]).unwrap(),
            rng.usize(1..4),
            memory,
        );
        let store = Stored::new(&[text.as_bytes()], &options);
        assert_same(&triples_of(&store), &set_of(text.as_bytes()), seed);
    }
}

#[test]
fn a_dump_gives_the_same_bytes_with_any_threads_and_memory() {
    let (bench, dump) = (Bench::new(), generated(400, 1));
    let mut files = Vec::new();
    for (threads, memory) in [(1, 2 << 30), (5, 2 << 30), (2, 400_000)] {
        let store = bench.store(&[&dump], &tiny(700_000, 2_000, threads, memory));
        files.push(table_files(store.path()));
    }
    assert!(files.iter().all(|names| *names == files[0]));
}

#[test]
fn a_shuffled_dump_gives_the_same_answers_and_is_as_compact() {
    let dump = generated(300, 2);
    let mut lines: Vec<_> = dump.split_inclusive(|&byte| byte == b'\n').collect();
    Rng::with_seed(2).shuffle(&mut lines);
    let [ordered, shuffled] =
        [&dump, &lines.concat()].map(|dump| Stored::new(&[dump], &tiny(1 << 20, 4_000, 2, 1 << 30)));
    for store in [&ordered, &shuffled] {
        assert_same(&triples_of(store), &set_of(&dump), "dump");
    }
    assert_eq!(ordered.manifest().counts, shuffled.manifest().counts);
    let humans = Posting::InstanceOf(EntityId::item(5));
    assert!(!ordered.posting(humans).unwrap().is_empty());
    assert_eq!(ordered.posting(humans).unwrap(), shuffled.posting(humans).unwrap());
    assert!(shuffled.manifest().bytes() < ordered.manifest().bytes() * 21 / 20);
}

#[test]
fn huge_entities_and_subjects_span_blocks_and_are_read_whole() {
    let mut text = String::new();
    for index in 0..20_000 {
        let value = index % 15_000;
        text += &format!(
            "<http://www.wikidata.org/entity/Q1> <http://www.wikidata.org/prop/direct/P{}> \"{value}\" .\n",
            value % 7 + 1
        );
        text += &format!("<urn:x:hub> <urn:x:member> <urn:x:a-rather-long-name-for-a-member:{value}> .\n");
    }
    let store = Stored::new(&[text.as_bytes()], &tiny(200_000, 100, 2, 1 << 30));
    assert_same(&triples_of(&store), &set_of(text.as_bytes()), "hubs");
    let (reader, mut claims) = (store.reader(), 0);
    reader.entity(EntityId::item(1)).unwrap().unwrap().claims(|_, _| claims += 1).unwrap();
    assert_eq!(claims, 15_000);
    assert_eq!(reader.node(Term::Iri("urn:x:hub")).unwrap().pairs().unwrap().len(), 15_000);
}

#[test]
fn every_iri_goes_to_its_id_and_back() {
    let dump = generated(150, 3);
    let store = Stored::new(&[&dump], &tiny(1 << 20, 2_000, 2, 1 << 30));
    let dictionary = store.dictionary();
    let mut iris = std::collections::BTreeSet::new();
    for triple in oxttl::NTriplesParser::new().lenient().for_slice(&dump).map(Result::unwrap) {
        let terms = [triple.subject.into(), triple.predicate.into(), triple.object];
        iris.extend(
            terms
                .into_iter()
                .filter_map(|term| if let oxrdf::Term::NamedNode(iri) = term { Some(iri.into_string()) } else { None }),
        );
    }
    for iri in &iris {
        let id = dictionary.id(iri).unwrap().unwrap_or_else(|| panic!("{iri} has no id"));
        assert_eq!(dictionary.iri(id).unwrap().as_deref(), Some(iri.as_str()));
    }
    assert_eq!(dictionary.id("https://en.wikipedia.org/wiki/No_such_article").unwrap(), None);
}

#[test]
fn the_order_of_statements_and_snaks_survives_wherever_the_input_is_cut() {
    let in_order = |text: &[u8]| {
        let (mut lists, mut seen) = (std::collections::BTreeMap::<_, Vec<String>>::new(), Triples::new());
        for triple in parse(text).into_iter().filter(|triple| seen.insert(triple.clone())) {
            let [subject, predicate, object] = Vec::from_iter(triple.splitn(3, ' '))[..] else { unreachable!() };
            let list = match ["/prop/P", "/qualifier/", "/prop/reference/", "DerivedFrom", "altLabel"]
                .map(|it| predicate.contains(it))
            {
                [.., true] => object.rsplit('@').next().unwrap(),
                kinds if kinds.contains(&true) => "",
                _ => continue,
            };
            lists.entry(format!("{subject}{list}")).or_default().push(triple);
        }
        lists
    };
    let dump = generated(60, 4);
    let expected = in_order(&dump);
    assert!(expected.values().filter(|list| !list.is_sorted()).count() > 100);
    // A second copy makes linking take every page apart.
    for (copies, chunk_bytes) in [(1, 8 << 20), (1, 30_000), (2, 500_000)] {
        let store = Stored::new(&vec![&dump[..]; copies], &tiny(chunk_bytes, 2_000, 2, 1 << 30));
        let found = in_order(&export(&store).unwrap());
        let is_known = |(_, list): &(&String, &Vec<String>)| !list.iter().any(|triple| triple.contains(" _:"));
        expected.iter().filter(is_known).for_each(|(subject, list)| assert_eq!(&found[subject], list));
    }
}
