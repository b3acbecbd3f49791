use wikimill_store::Store;

use super::{dump_with, with_store};
use crate::support::Sandbox;

#[test]
fn the_best_linked_come_first_and_typos_last() {
    let sandbox = with_store();
    let search = |query| sandbox.ok(&["search", "wd", query, "--site", "enwiki"]);
    assert_eq!(search("aus"), "Q2\tAustralia\t3\nQ11\tAustin\t1\n");
    assert_eq!(search("austi"), "Q11\tAustin\t1\nQ2\tAustralia\t3\n");
    assert_eq!(search("CAFE_soc"), "Q6\tCafé society\t1\n");
    assert_eq!(search("nagus yuong"), "Q12\tAngus Young\t1\n");
    assert_eq!(search("xyz"), "");
    assert_eq!(sandbox.ok(&["search", "wd", "თბილ", "--site", "kawiki"]), "Q23\tთბილისი\t1\n");
}

/// The fewest edits, swaps included, that make `query` a beginning of `title`.
pub fn typos(query: &[char], title: &[char]) -> usize {
    let mut table = vec![vec![0; title.len() + 1]; query.len() + 1];
    for i in 0..=query.len() {
        for j in 0..=title.len() {
            table[i][j] = match (i, j) {
                (0, _) | (_, 0) => i + j,
                _ => (table[i - 1][j].min(table[i][j - 1]) + 1)
                    .min(table[i - 1][j - 1] + usize::from(query[i - 1] != title[j - 1])),
            };
            if i > 1 && j > 1 && query[i - 1] == title[j - 2] && query[i - 2] == title[j - 1] {
                table[i][j] = table[i][j].min(table[i - 2][j - 2] + 1);
            }
        }
    }
    table[query.len()].iter().copied().min().unwrap()
}

#[test]
fn search_agrees_with_comparing_every_title() {
    let mut random = fastrand::Rng::with_seed(5);
    let mut word =
        |length: usize| -> Vec<char> { (0..length).map(|_| ['a', 'b', 'c', 'я', '語'][random.usize(..5)]).collect() };
    let titles: std::collections::BTreeSet<String> = (0..20_000).map(|_| word(10).into_iter().collect()).collect();
    let link_count = |item: u32| 1 + u32::from(item.is_multiple_of(7)) + u32::from(item.is_multiple_of(301));
    let mut links = Vec::new();
    for (item, title) in (1..).zip(&titles) {
        let hosts = ["en.wikipedia.org", "de.wikipedia.org", "fr.wikipedia.org"];
        links.extend(hosts[..link_count(item) as usize].iter().map(|&host| (host, title.as_str(), item)));
    }
    let sandbox = Sandbox::new();
    sandbox.write("dump.ttl", dump_with("", &links));
    sandbox.ok(&["convert", "dump.ttl", "-o", "wd"]);
    let store = Store::open(&sandbox.path("wd")).unwrap();
    for length in (0..30).map(|round| round % 10) {
        let (query, allowed) = (word(length), length / 4);
        let rank = |(item, title): (u32, &String)| {
            (typos(&query, &Vec::from_iter(title.chars())), 3 - link_count(item), title.clone())
        };
        let mut expected: Vec<_> = (1..).zip(&titles).map(rank).filter(|ranked| ranked.0 <= allowed).collect();
        expected.sort_unstable();
        expected.truncate(40);
        let hits = wikimill_query::lookup::search(&store, "enwiki", &String::from_iter(&query), 40).unwrap();
        let found: Vec<_> =
            hits.into_iter().map(|hit| (usize::from(hit.typos), 3 - hit.sitelinks as u32, hit.title)).collect();
        assert_eq!(found, expected, "{query:?}");
    }
}
