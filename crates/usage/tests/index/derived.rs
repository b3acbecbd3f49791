//! Random derivations, imports and updates against two plain sets for each page.

use std::collections::BTreeSet;

use fastrand::Rng;
use wikimill_model::EntityId;
use wikimill_usage::{Article, Bulk, Error, FIRST_DERIVED_PAGE, Limits, Operation, PageSink, Update, Usage};

use crate::support::{Fixture, USAGE, USAGE_COLUMNS, dump};

/// Article `n` is of item `Qn`, and its real id is `n`.
#[derive(Clone, Default)]
struct Page {
    has_real_id: bool,
    reported: BTreeSet<Usage>,
    derived: BTreeSet<Usage>,
}

fn usages(random: &mut Rng) -> Vec<Usage> {
    let count = random.usize(..14);
    let mut one = || format!("Q{}#{}", random.u8(1..6), random.choice(["S", "T", "L.en", "C.P6"]).unwrap());
    (0..count).map(|_| one().parse().unwrap()).collect()
}

fn derive(fixture: &Fixture, number: u32, usages: Vec<Usage>, adds: bool) {
    let article = Article { item: EntityId::item(number), title: format!("Page {number}"), usages };
    let fill = |bulk: &mut Bulk| {
        let real_page = bulk.wiki().real_page(article.item, &article.title)?;
        bulk.derive(article, real_page, adds).map(drop)
    };
    fixture.wikis.apply_in_bulk::<Error>("xwiki", Limits::NONE, &fixture.resources, fill).unwrap();
}

#[test]
fn derived_and_reported_usage_stay_apart() {
    for seed in 0..8 {
        let (mut random, mut fixture, mut pages) = (Rng::with_seed(seed), Fixture::new(), vec![Page::default(); 5]);
        fixture.import(&[&dump("xwiki", USAGE, USAGE_COLUMNS, "")]).unwrap();
        for _ in 0..40 {
            let (number, given) = (random.u32(1..5), usages(&mut random));
            let page = &mut pages[number as usize];
            match random.u8(..14) {
                0..6 => {
                    let adds = random.bool();
                    page.derived.retain(|_| adds);
                    page.derived.extend(&given);
                    derive(&fixture, number, given, adds);
                }
                6..9 => {
                    let op = random.choice([Operation::Replace, Operation::Add, Operation::Remove]).unwrap();
                    for held in [&mut page.reported, &mut page.derived] {
                        held.retain(|usage| op == Operation::Add || op == Operation::Remove && !given.contains(usage));
                    }
                    page.reported.extend(given.iter().filter(|_| op != Operation::Remove));
                    page.has_real_id = true;
                    let (usages, item) = (Some(given), Some(Some(EntityId::item(number))));
                    let update = Update { wiki: "xwiki".into(), page: number, op, usages, item, ..Update::default() };
                    fixture.wikis.apply(&[update], Limits::NONE).unwrap();
                }
                9 => {
                    page.has_real_id = true;
                    let known = pages.iter().enumerate().filter(|(_, page)| page.has_real_id);
                    let rows = Vec::from_iter(known.map(|(id, _)| format!("({id},0,'Page_{id}')"))).join(",");
                    fixture.import(&[&dump("xwiki", "page", "page_id page_namespace page_title", rows)]).unwrap();
                }
                10..13 if page.has_real_id => {
                    let rows =
                        given.iter().map(|Usage { entity, aspect }| format!("(0,'{entity}','{aspect}',{number})"));
                    fixture.import(&[&dump("xwiki", USAGE, USAGE_COLUMNS, Vec::from_iter(rows).join(","))]).unwrap();
                    pages.iter_mut().for_each(|page| page.reported.clear());
                    pages[number as usize].reported.extend(given);
                }
                _ => _ = fixture.wikis.compact(&fixture.resources).unwrap(),
            }
            let rows = (0..).zip(&pages).flat_map(|(number, page)| {
                let id = if page.has_real_id { number } else { FIRST_DERIVED_PAGE + number };
                page.reported.union(&page.derived).map(move |usage| (id, usage))
            });
            let expected = BTreeSet::from_iter(rows).into_iter().map(|(id, usage)| format!("{id}:{usage}"));
            assert_eq!(fixture.rows(), Vec::from_iter(expected).join(" "), "seed {seed}");
        }
    }
}
