//! An easy corpus would make every benchmark false, so the output is held to the real dump's statistics.

use std::collections::{HashMap, HashSet};
use std::io::Write;
use std::ops::Range;
use std::sync::LazyLock;

use serde_json::Value;
use wikimill_synth::{Generator, Profile, Syntax};

const ENTITIES: u64 = 12_000;
const WD: &str = "<http://www.wikidata.org/entity/";
const P31: &str = "<http://www.wikidata.org/prop/direct/P31>";
const P279: &str = "<http://www.wikidata.org/prop/direct/P279>";

fn text(generator: &Generator) -> String {
    let mut bytes = Vec::new();
    generator.write_to(&mut bytes).unwrap();
    String::from_utf8(bytes).unwrap()
}

fn triples(dump: &str) -> Vec<[&str; 3]> {
    let triple = |line| {
        let mut terms = str::strip_suffix(line, " .").unwrap().splitn(3, ' ');
        [(); 3].map(|()| terms.next().unwrap())
    };
    dump.lines().map(triple).collect()
}

static DUMP: LazyLock<String> = LazyLock::new(|| text(&Generator::new(ENTITIES)));
static TRIPLES: LazyLock<Vec<[&str; 3]>> = LazyLock::new(|| triples(&DUMP));

/// The subjects and objects of the predicate whose IRI ends so.
fn pairs(ending: &str) -> impl Iterator<Item = (&'static str, &'static str)> {
    TRIPLES.iter().filter(move |triple| triple[1].ends_with(ending)).map(|triple| (triple[0], triple[2]))
}

#[track_caller]
fn assert_ratio(what: &str, count: usize, per: usize, range: Range<f64>) {
    let ratio = count as f64 / per as f64;
    assert!(range.contains(&ratio), "{what}: {ratio} is outside {range:?}");
}

#[test]
fn entities_and_lines_have_the_real_sizes() {
    assert_ratio("triples", TRIPLES.len(), ENTITIES as usize, 168.0..182.0);
    assert_ratio("bytes a line", DUMP.len(), TRIPLES.len(), 145.0..165.0);
}

#[test]
fn each_kind_of_triple_has_its_real_share() {
    let mut counts = HashMap::<_, usize>::new();
    for [_, predicate, object] in &*TRIPLES {
        let term = if predicate.ends_with("#type>") || predicate.ends_with("#rank>") { object } else { predicate };
        *counts.entry(term.trim_end_matches(|c: char| c == '>' || c.is_ascii_digit())).or_default() += 1;
    }
    // Wikidata's figures for an entity are in the comments. The first is of 2025, and the rest of 2021.
    for (ending, range) in [
        ("#Statement", 13.5..15.0), // 14.2
        ("/direct/P", 13.0..15.0),
        ("/description", 22.0..29.0),       // 25.4
        ("#label", 5.0..6.5),               // 5.1
        ("#altLabel", 0.8..1.4),            // 1.06
        ("/Article", 0.7..1.1),             // 0.81
        ("#wasDerivedFrom", 10.5..13.5),    // 12.5
        ("#Reference", 0.75..1.1),          // 0.92
        ("/qualifier/P", 2.4..3.8),         // 3.35
        ("/statement/value/P", 1.2..2.0),   // 1.72
        ("/direct-normalized/P", 0.4..0.7), // 0.59
        ("#quantityUpperBound", 0.05..0.3),
        ("#sameAs", 0.01..0.04),
        ("#PreferredRank", 0.002..0.1),
        ("#DeprecatedRank", 0.002..0.1),
        ("/novalue/P", 0.002..0.1),
        ("#badge", 0.002..0.1),
    ] {
        let count = counts.iter().filter(|(term, _)| term.ends_with(ending)).map(|(_, count)| count).sum();
        assert_ratio(ending, count, ENTITIES as usize, range);
    }
    let linked: HashSet<_> =
        pairs("/about>").filter(|pair| pair.0.contains(".wikipedia.")).map(|pair| pair.1).collect();
    assert_ratio("entities in a Wikipedia", linked.len(), ENTITIES as usize, 0.22..0.31);
}

#[test]
fn it_compresses_like_the_real_dump() {
    let (mut compressed, mut lines) = (0, 0);
    for block in DUMP.as_bytes().chunks_exact(900_000).skip(5).step_by(18) {
        let mut encoder = bzip2::write::BzEncoder::new(Vec::new(), bzip2::Compression::best());
        encoder.write_all(block).unwrap();
        compressed += encoder.finish().unwrap().len();
        lines += block.iter().filter(|&&byte| byte == b'\n').count();
    }
    assert_ratio("bzip2 bytes a triple", compressed, lines, 8.0..11.0);
}

#[test]
fn statement_ids_are_random_and_in_the_real_mix_of_cases() {
    let ids: Vec<_> = pairs("#rank>").map(|(node, _)| node.rsplit('/').next().unwrap().trim_end_matches('>')).collect();
    let uuid = |id: &'static str| id.split_once('-').unwrap().1;
    assert_eq!(ids.iter().map(|id| uuid(id)).collect::<HashSet<_>>().len(), ids.len());
    for (letter, upper, range) in
        [('Q', true, 0.5..0.56), ('Q', false, 0.37..0.43), ('q', true, 0.03..0.05), ('q', false, 0.02..0.04)]
    {
        let in_style =
            |id| str::starts_with(id, letter) && uuid(id).bytes().any(|byte| byte.is_ascii_uppercase()) == upper;
        assert_ratio("a style of id", ids.iter().filter(|id| in_style(id)).count(), ids.len(), range);
    }
    for place in [0, 7, 10, 16, 21, 35] {
        let sevens = ids.iter().filter(|id| uuid(id).as_bytes()[place] == b'7').count();
        assert_ratio("one digit", sevens, ids.len(), 0.055..0.07);
    }
}

#[test]
fn classes_and_languages_are_skewed_and_cities_can_be_queried() {
    let instances = |class: &str| pairs(P31).filter(|pair| pair.1 == format!("{WD}{class}>")).count();
    assert_ratio("articles", instances("Q13442814"), ENTITIES as usize, 0.31..0.35);
    assert_ratio("humans", instances("Q5"), ENTITIES as usize, 0.08..0.11);
    assert!(pairs(P31).map(|pair| pair.1).collect::<HashSet<_>>().len() > 80);

    let is_city =
        |class: &str| ["Q515>", "Q1549591>", "Q1093829>", "Q1637706>"].iter().any(|id| class == format!("{WD}{id}"));
    for (class, parent) in pairs(P279).filter(|pair| !pair.0.ends_with("/Q515>")) {
        assert_eq!(is_city(class), is_city(parent));
    }
    let cities: HashSet<_> = pairs(P31).filter(|pair| is_city(pair.1)).map(|pair| pair.0).collect();
    assert_ratio("cities", cities.len(), ENTITIES as usize, 0.01..0.02);
    assert_ratio("cities of no subclass", instances("Q515"), cities.len(), 0.2..0.8);
    let in_english: HashSet<_> = pairs("#label>").filter(|pair| pair.1.ends_with("@en")).map(|pair| pair.0).collect();
    let countries = pairs("/direct/P17>").filter(|pair| cities.contains(pair.0) && in_english.contains(pair.1));
    assert_eq!(countries.count(), cities.len());

    let languages: Vec<_> = pairs("#label>").map(|pair| pair.1.rsplit('@').next().unwrap()).collect();
    assert_ratio("English labels", in_english.len(), languages.len(), 0.12..0.22);
    assert!(languages.iter().collect::<HashSet<_>>().len() > 350);
}

/// The objects of each subject.
fn grouped(ending: &str) -> HashMap<&'static str, Vec<&'static str>> {
    let mut groups = HashMap::<_, Vec<_>>::new();
    pairs(ending).for_each(|(subject, object)| groups.entry(subject).or_default().push(object));
    groups
}

#[test]
fn imports_come_in_long_runs_and_cities_do_not() {
    let classes: Vec<_> = pairs(P31).collect();
    let classes: Vec<_> = classes.chunk_by(|a, b| a.0 == b.0).map(|of_one_item| of_one_item[0].1).collect();
    let longest_run = |class: &str| {
        classes.chunk_by(|a, b| a == b).filter(|run| run[0].ends_with(class)).map(<[_]>::len).max().unwrap()
    };
    let in_a_shard = classes.len() / 8;
    assert_ratio("a run of articles", longest_run("/Q13442814>"), in_a_shard, 0.1..0.2);
    assert_ratio("a run of categories", longest_run("/Q4167836>"), in_a_shard, 0.02..0.06);
    assert!(longest_run("/Q515>") < 8);
}

#[test]
fn classes_are_many_and_deep_and_have_several_parents_and_cycles() {
    let parents = grouped(P279);
    assert_ratio("classes", parents.len(), ENTITIES as usize, 0.03..0.04);
    let with_several = parents.values().filter(|parents| parents.len() > 1).count();
    assert_ratio("classes with several parents", with_several, parents.len(), 0.1..0.3);

    let (mut in_cycles, mut deepest) = (0, 0);
    for &class in parents.keys() {
        let (mut above, mut level, mut depth) = (HashSet::new(), vec![class], 0);
        while !level.is_empty() {
            let next = level.iter().filter_map(|class| parents.get(class)).flatten().copied();
            (level, depth) = (next.filter(|&parent| above.insert(parent)).collect(), depth + 1);
        }
        in_cycles += usize::from(above.contains(class));
        deepest = deepest.max(depth);
    }
    assert!((3..20).contains(&in_cycles) && deepest >= 10, "{in_cycles} in cycles, {deepest} deep");
}

#[test]
fn item_values_have_their_real_share_and_favour_low_ids() {
    let claims = || TRIPLES.iter().filter(|triple| triple[1].contains("/prop/direct/"));
    let mut links = HashMap::<u32, usize>::new();
    for number in claims().filter_map(|triple| triple[2].strip_prefix(WD)?.strip_prefix('Q')) {
        *links.entry(number.trim_end_matches('>').parse().unwrap()).or_default() += 1;
    }
    let all = links.values().sum();
    assert_ratio("item values", all, ENTITIES as usize, 6.2..7.2); // 6.7
    assert_ratio("citations", pairs("/direct/P2860>").count(), ENTITIES as usize, 2.2..2.8); // 2.5
    let to_low_ids = links.iter().filter(|link| *link.0 < 1000).map(|link| link.1).sum();
    assert_ratio("links to the first thousand ids", to_low_ids, all, 0.15..0.4);
}

#[test]
fn most_properties_are_rare() {
    let mut uses = HashMap::<_, usize>::new();
    for triple in TRIPLES.iter().filter(|triple| triple[1].contains("/prop/statement/P")) {
        *uses.entry(triple[1]).or_default() += 1;
    }
    assert!(uses.len() > 5000, "{}", uses.len());
    assert_ratio("rare properties", uses.values().filter(|&&count| count < 5).count(), uses.len(), 0.7..0.95);
}

#[test]
fn former_values_have_dates_and_are_not_always_outranked() {
    let (started, ended) = (grouped("/qualifier/P580>"), grouped("/qualifier/P582>"));
    let best: HashSet<_> = pairs("#type>").filter(|pair| pair.1.ends_with("#BestRank>")).map(|pair| pair.0).collect();
    for property in ["P6", "P17", "P39", "P131"] {
        let statements = pairs(&format!("/prop/{property}>")).map(|pair| pair.1).collect::<Vec<_>>();
        let former: Vec<_> = statements.into_iter().filter(|node| ended.contains_key(node)).collect();
        assert!(former.len() > 20 && former.iter().all(|node| started[node] < ended[node]), "{property}");
        assert_eq!(former.iter().any(|node| best.contains(node)), property != "P17", "{property}");
    }
}

#[test]
fn bounds_enclose_their_amounts() {
    let number = |literal: &str| literal.split('"').nth(1).unwrap().parse::<f64>().unwrap();
    let (amounts, lower) = (grouped("#quantityAmount>"), grouped("#quantityLowerBound>"));
    assert!(!lower.is_empty());
    for (node, upper) in pairs("#quantityUpperBound>") {
        assert!([lower[node][0], amounts[node][0], upper].map(number).is_sorted_by(|a, b| a < b), "{node}");
    }
}

#[test]
fn lexemes_have_forms_and_senses_with_statements() {
    let lexemes = pairs("#lemma>").count();
    assert_ratio("lexemes", lexemes, ENTITIES as usize, 0.009..0.011);
    assert_ratio("forms", pairs("#lexicalForm>").count(), lexemes, 7.0..16.0);
    assert_ratio("senses", pairs("#sense>").count(), lexemes, 0.3..1.0);
    for (property, owner, value) in
        [("/direct/P443>", "-F", "Path/"), ("/direct/P5137>", "-S", "/Q"), ("/direct/P5191>", "/L", "/L")]
    {
        assert!(pairs(property).any(|pair| pair.0.contains(owner) && pair.1.contains(value)), "{property}");
    }
}

#[test]
fn a_few_values_are_malformed() {
    let values: Vec<_> =
        TRIPLES.iter().filter(|triple| triple[1].contains("/prop/statement/P")).map(|triple| triple[2]).collect();
    let leading_number = |text: &str| text.split([' ', '-', '.']).next()?.parse::<u32>().ok();
    type Flaw<'a> = (&'a str, &'a dyn Fn(&str) -> bool);
    let flaws: [Flaw; 6] = [
        ("year 0", &|value| value == "\"+0000-00-00T00:00:00Z\""),
        ("a year beyond 32 bits", &|value| value.starts_with("\"-13798000000-")),
        ("a year with a digit too many", &|value| {
            value.ends_with("#dateTime>") && leading_number(&value[1..]) > Some(9999)
        }),
        ("a longitude beyond 180", &|value| value.strip_prefix("\"Point(").and_then(leading_number) > Some(180)),
        ("another globe", &|value| value.contains("/Q111> Point(")),
        ("a URL as an id", &|value| value.starts_with("\"https://records.")),
    ];
    for (what, is_flawed) in flaws {
        assert_ratio(what, values.iter().filter(|value| is_flawed(value)).count(), values.len(), 1e-6..1e-4);
    }
    assert!(DUMP.contains("#GeoAutoPrecision>"));
}

/// The first items and properties of a dump, as JSON.
fn opening(entities: u64, bytes: usize) -> Vec<Value> {
    let mut buffer = vec![0; bytes];
    Generator { syntax: Syntax::Json, ..Generator::new(entities) }.write_to(&mut buffer[..]).unwrap_err();
    let lines =
        buffer.split(|&byte| byte == b'\n').filter_map(|line| line.strip_suffix(b"},").and(line.strip_suffix(b",")));
    lines.map_while(|line| serde_json::from_slice(line).ok()).collect()
}

#[test]
fn the_extremes_are_at_the_start_and_grow_with_the_dump() {
    let size = |entity: &Value, key: &str| entity[key].as_object().map_or(0, |members| members.len());
    let authors =
        |entity: &Value| ["P50", "P2093"].iter().filter_map(|key| entity["claims"][key].as_array()).map(Vec::len).sum();
    let largest = |entities: &[Value], key| entities.iter().map(|entity| size(entity, key)).max().unwrap();

    let large = opening(1_000_000, 20 << 20);
    assert!(largest(&large, "labels") > 400 && largest(&large, "sitelinks") > 300 && largest(&large, "claims") > 400);
    assert_eq!(large.iter().map(authors).max(), Some(5001_usize));
    let properties = large.iter().filter(|entity| entity["type"] == "property").count();
    assert_ratio("properties in one shard", properties, 12_000 / 8, 0.9..1.1);

    let small = opening(40_000, 6 << 20);
    assert!(largest(&small, "labels") > 200 && largest(&small, "claims") < 250);
    assert_eq!(small.iter().map(authors).max(), Some(1001));
}

#[test]
fn values_point_to_entities_of_the_dump() {
    let subjects: HashSet<_> = TRIPLES.iter().map(|triple| triple[0]).collect();
    let values = TRIPLES.iter().filter(|triple| triple[1].contains("/prop/direct/") && triple[2].starts_with(WD));
    let (found, missing): (Vec<&[&str; 3]>, Vec<_>) = values.partition(|triple| subjects.contains(triple[2]));
    assert_ratio("deleted values", missing.len(), found.len(), 0.00001..0.01);
}

#[test]
fn each_batch_describes_each_node_that_it_uses_once() {
    let is_node = |term: &str| term.contains(".org/value/") || term.contains(".org/reference/");
    let batches: Vec<_> = TRIPLES.split(|triple| triple[1].ends_with("#imports>")).skip(1).collect();
    assert_eq!(batches.len(), 8);
    for batch in batches {
        let typed = batch.iter().filter(|triple| is_node(triple[0]) && triple[1].ends_with("#type>"));
        let described: Vec<_> = typed.map(|triple| triple[0]).collect();
        let used: HashSet<_> = batch.iter().map(|triple| triple[2]).filter(|object| is_node(object)).collect();
        assert_eq!(described.iter().copied().collect::<HashSet<_>>(), used);
        assert_ratio("copies of a node", described.len(), used.len(), 1.0..1.005);
    }
}

#[test]
fn the_sitelink_profile_has_ten_distinct_links_an_entity_and_little_else() {
    let dump = text(&Generator { profile: Profile::Sitelinks, ..Generator::new(ENTITIES) });
    let triples = triples(&dump);
    let links: Vec<_> =
        triples.iter().filter(|triple| triple[1].ends_with("/isPartOf>")).map(|triple| triple[0]).collect();
    assert_ratio("sitelinks", links.len(), ENTITIES as usize, 9.8..10.6);
    assert_ratio("triples a sitelink", triples.len(), links.len(), 5.0..7.5);
    assert_eq!(links.iter().collect::<HashSet<_>>().len(), links.len());
}

#[test]
fn the_non_latin_profile_is_mostly_escapes() {
    let dump = text(&Generator { profile: Profile::NonLatin, ..Generator::new(1000) });
    let terms: Vec<_> = dump.lines().filter(|line| line.contains("\"@")).collect();
    let other_scripts = terms.iter().filter(|line| line.matches("\\u").count() > line.matches("\\u00").count());
    assert_ratio("text in other scripts", other_scripts.count(), terms.len(), 0.85..1.0);
    assert!(dump.is_ascii());
}
