//! Which files a short name stands for, on mirrors of different layouts.

use super::*;

const LATE: &str = "wikidata-20250114-all-BETA.ttl.bz2";

/// The newest dump's job began a day after its directory's date, and shares the directory with a punctual job.
fn with_late_dump(root: &str) -> Setup {
    let setup = Setup::new(&[]);
    setup.mirror.publish(&format!("{root}/20250113/wikidata-20250113-all.json.bz2"), b"another dump");
    setup.mirror.publish(&format!("{root}/20250113/{LATE}"), b"the newest");
    setup
}

#[test]
fn the_newest_dump_is_found_whatever_its_directory_is_called() {
    for root in ["wikidatawiki/entities", "other/wikibase/wikidatawiki"] {
        for (hides_absence, date) in [(false, None), (true, None), (true, Some("20250113")), (false, Some("20250114"))]
        {
            let mut setup = with_late_dump(root);
            setup.mirror.state().hides_absence = hides_absence;
            setup.options.date = date.map(|date| date.parse().unwrap());
            assert_eq!(setup.download("all-ttl").unwrap(), [setup.path(LATE)], "{root} {date:?}");
        }
    }
}

#[test]
fn a_date_needs_no_index() {
    for date in ["20250113", "20250114"] {
        let mut setup = with_late_dump("other/wikibase/wikidatawiki");
        setup.mirror.state().has_no_indexes = true;
        setup.mirror.state().hides_absence = true;
        assert!(setup.fails().to_string().contains("403"));
        setup.options.date = date.parse().ok();
        assert_eq!(setup.download("all-ttl").unwrap(), [setup.path(LATE)]);
    }
}

#[test]
fn a_part_is_continued_from_a_directory_of_another_date() {
    let setup = with_late_dump("wikidatawiki/entities");
    setup.mirror.publish("wikidatawiki/entities/20250113/wikidata-20250116-all-BETA.ttl.bz2", b"run again");
    fs::write(setup.path(&format!("{LATE}.part")), "the n").unwrap();
    assert_eq!(setup.download("all-ttl").unwrap(), [setup.path(LATE)]);
    assert_eq!(setup.mirror.state().offsets, [5]);
    assert_eq!(setup.download("all-ttl").unwrap(), [setup.path("wikidata-20250116-all-BETA.ttl.bz2")]);
}

#[test]
fn an_older_dump_is_never_taken_in_silence() {
    let setup = with_late_dump("wikidatawiki/entities");
    let lists = ["sha1", "md5"].map(|kind| format!("wikidatawiki/entities/20250113/wikidata-20250114-{kind}sums.txt"));
    setup.mirror.state().forbidden = lists.to_vec();
    assert!(matches!(setup.fails(), Error::Refused { .. }));
    setup.mirror.state().files.retain(|path, _| !lists.contains(path));
    setup.succeeds();
    assert!(setup.notes.borrow().contains("20250113/, where all-ttl is unfinished"));
}

#[test]
fn a_wikis_pages_come_with_its_newest_namespaces() {
    let setup = Setup::new(&[]);
    let publish = |date: &str, ending: &str| {
        setup.mirror.publish(&format!("dewiki/{date}/dewiki-{date}-{ending}"), ending.as_bytes());
        setup.path(&format!("dewiki-{date}-{ending}"))
    };
    let tables = ["page", "page_props", "redirect"].map(|table| publish("20250120", &format!("{table}.sql.gz")));
    assert_eq!(setup.download("dewiki-pages").unwrap(), tables);
    assert!(setup.notes.borrow().contains("no siteinfo-namespaces.json.gz for dewiki"));
    for date in ["20250101", "20250120"] {
        let namespaces = publish(date, "siteinfo-namespaces.json.gz");
        assert_eq!(setup.download("dewiki-pages").unwrap(), [&tables[..], &[namespaces]].concat());
    }
}

#[test]
fn namespaces_without_a_checksum_are_named_as_such() {
    let setup = Setup::new(&[]);
    for table in ["page", "page_props", "redirect"] {
        setup.mirror.publish(&format!("dewiki/20250120/dewiki-20250120-{table}.sql.gz"), b"rows");
    }
    let path = "dewiki/20250120/dewiki-20250120-siteinfo-namespaces.json.gz";
    setup.mirror.state().files.insert(path.into(), b"names".to_vec());
    assert_eq!(setup.download("dewiki-pages").unwrap().len(), 3);
    let notes = setup.notes.borrow();
    assert!(notes.contains(&format!("{path} is in no checksum list")), "{notes}");
    assert!(!notes.contains("Passing over") && !notes.contains("The mirror has no"), "{notes}");
}
