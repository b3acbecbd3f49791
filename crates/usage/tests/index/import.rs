use wikimill_usage::{Aspect, Code};

use crate::support::{Fixture, USAGE, USAGE_COLUMNS, dump, id};

fn usage(rows: &str) -> Vec<u8> {
    dump("xwiki", USAGE, USAGE_COLUMNS, rows)
}

#[test]
fn every_layout_gives_the_same_rows() {
    let long = String::from_utf8(usage("(1,'Q5','S',7),(2,'L7-S1','L.en',7),(3,'M5','X',4294967295)")).unwrap();
    let old_columns = "eu_page_id eu_touched eu_aspect eu_entity_id";
    for text in [
        long.replace("VALUES ", "VALUES\n").replace("),(", "),\n("),
        format!("\u{feff}{}", long.replace("),(", "),\n(").replace('\n', "\r\n")),
        long.replace("),(", " )\n\n , (\t").replace("','", "' ,\n'"),
        long.replace("),(", ");\ninsert ignore into wbc_entity_usage values("),
        long.replace("VALUES", "(`eu_row_id`, `eu_entity_id`, `eu_aspect`, `eu_page_id`) VALUES"),
        long.replace("'Q5'", "0x5135").replace("'X'", "_binary 'X'").replace("'M5'", "'m5'"),
        long.replace("(1,", "(0,'Q5','S',7),(1,").trim_end().to_owned(),
        String::from_utf8(dump(
            "xwiki",
            USAGE,
            old_columns,
            r"(7,'\0),(\'','S','Q5'),(7,'''\\','L.en','L7-S1'),(4294967295,NULL,'X','M5')",
        ))
        .unwrap(),
    ] {
        let mut fixture = Fixture::new();
        assert_eq!(fixture.import(&[text.as_bytes()]).unwrap()[0].rows, 3, "{text}");
        assert_eq!(fixture.rows(), "7:Q5#S 7:L7-S1#L.en 4294967295:M5#X");
    }
}

#[test]
fn an_empty_table_replaces_a_full_one() {
    let mut fixture = Fixture::new();
    fixture.import(&[&usage("(1,'Q5','S',7)")]).unwrap();
    fixture.set(r#"{"wiki":"xwiki","page":8,"usages":["Q5#T"]}"#);
    fixture.import(&[&usage("")]).unwrap();
    assert_eq!(fixture.rows(), "");
    assert!(fixture.wikis.snapshot().unwrap().subscribers(id("Q5")).unwrap().is_empty());
}

#[test]
fn a_dump_cut_anywhere_changes_nothing() {
    let mut fixture = Fixture::new();
    fixture.import(&[&usage("(1,'Q1','S',1)")]).unwrap();
    let (good, whole) = (dump("ywiki", USAGE, USAGE_COLUMNS, ""), usage("(1,'Q5','S',7),\n(2,'Q6','T',8)"));
    for length in 0..whole.len() - " on 2024-05-01\n".len() {
        let files: &[&[u8]] = if length % 50 == 0 { &[&good, &whole[..length]] } else { &[&whole[..length]] };
        let error = fixture.import(files).unwrap_err().to_string();
        assert!(length < 70 || error.contains("cut short"), "{length}: {error}");
    }
    assert_eq!(fixture.rows(), "1:Q1#S");
    assert_eq!(fixture.wikis.snapshot().unwrap().wiki_names(), ["xwiki"]);
    assert_eq!(std::fs::read_dir(fixture.wikis.directory().join("tables")).unwrap().count(), 3);
}

#[test]
fn a_dump_without_comments_is_whole_only_with_its_closing_statements() {
    let create = "CREATE TABLE wbc_entity_usage (eu_entity_id x, eu_aspect x, eu_page_id x);\n";
    let insert = "INSERT INTO wbc_entity_usage VALUES ('Q1','S',1);\n";
    for (first, second) in [
        ("LOCK TABLES `wbc_entity_usage` WRITE;", "UNLOCK TABLES;"),
        ("/*!40000 ALTER TABLE `t` DISABLE KEYS */;", "/*!40000 ALTER TABLE `t` ENABLE KEYS */;"),
        ("/*!40103 SET @OLD_TIME_ZONE=@@TIME_ZONE */;", "/*!40103 SET TIME_ZONE=@OLD_TIME_ZONE */;"),
        ("set autocommit = 0;", "commit;"),
        ("START TRANSACTION;", "COMMIT;"),
    ] {
        // The last start spans two chunks.
        let starts = [format!("{first}\n{create}"), format!("{create}{first}\n{insert}"), format!("{create}{first}\n")];
        for (start, inserts) in starts.into_iter().zip([0, 0, 50_000]) {
            let (mut fixture, cut) = (Fixture::new(), start + &insert.repeat(inserts));
            let error = fixture.import(&[cut.as_bytes()]).unwrap_err().to_string();
            assert!(error.contains("cut short"), "{first}: {error}");
            fixture.import(&[format!("{cut}{insert}{second}").as_bytes()]).unwrap();
            assert_eq!(fixture.rows(), "1:Q1#S");
        }
    }
}

#[test]
fn bad_rows_are_set_aside_with_their_lines() {
    let mut fixture = Fixture::new();
    let bad = ["(2,'Z1','S',1)", "(3,'Q1','L.',1)", "(4,'Q1','S',4294967296)", "(5,'Q1','S',NULL)", "(6,'Q1')"];
    fixture.import(&[&usage(&format!("\n(1,'Q1','S',1),\n{}", bad.join(",\n")))]).unwrap();
    assert_eq!(fixture.rejected, (18..).zip(bad.map(String::from)).collect::<Vec<_>>());
    let error = fixture.import(&[&usage(bad[0])]).unwrap_err().to_string();
    assert!(error.contains("no row is usable"), "{error}");
    assert_eq!(fixture.rows(), "1:Q1#S");
}

#[test]
fn a_file_that_cannot_be_trusted_is_refused_with_the_reason() {
    let (mut fixture, good) = (Fixture::new(), usage("(1,'Q1','S',1)"));
    for (files, reason) in [
        (vec![usage("(1,'Q1','S',1)(2,'Q1','S',2)")], "line 16: expected `,` or `;` after a row"),
        (vec![usage("(1,'Q1','S',1);\ngarbage")], "line 17: expected a statement"),
        (vec![dump("xwiki", USAGE, "eu_entity_id eu_page_id", "")], "no column `eu_aspect`"),
        (vec![dump("xwiki", "user", "user_id", "")], "holds the table `user`"),
        (vec![dump("../x", USAGE, USAGE_COLUMNS, "")], "not a wiki's name"),
        (vec![[&good[..], &good].concat()], "a second table"),
        (vec![good.clone(), good.clone()], "give one of them"),
        (vec![b"<html>".to_vec()], "is this a whole MySQL dump?"),
        (vec![b"{}".to_vec()], "no namespaces"),
        (vec![usage(&format!("(1,'{}", "x".repeat(5 << 20)))], "a row is longer than 2 MiB"),
    ] {
        let error = fixture.import(&files.iter().map(Vec::as_slice).collect::<Vec<_>>()).unwrap_err().to_string();
        assert!(error.contains(reason), "{error}");
    }
}

/// Large enough for several chunks, several batches, bitmaps, and one entity and one page that span batches.
#[test]
fn chunks_batches_and_spills_do_not_show() {
    let rows: Vec<String> = (1..=140_000)
        .flat_map(|n| [format!("(0,'Q1','L.en',{})", n * 3), format!("(0,'Q{}','C.P{}',5)", n + 1, n % 9 + 1)])
        .collect();
    for (separator, memory) in [(",", 1 << 30), (",\n", 1 << 20)] {
        let mut fixture = Fixture::new();
        fixture.resources.memory = memory;
        fixture
            .import(&[&usage(&format!("{}{separator}(0,'Q1','T',1){separator}{}", rows.join(separator), rows[0]))])
            .unwrap();
        fixture.set(r#"{"wiki":"xwiki","page":3,"op":"delete"}"#);
        for _ in 0..2 {
            let snapshot = fixture.wikis.snapshot().unwrap();
            let wiki = snapshot.wiki("xwiki").unwrap();
            let expected = [1].into_iter().chain((2..=140_000).map(|n| n * 3));
            assert!(wiki.pages(id("Q1"), |_| true).unwrap().iter().eq(expected));
            assert!(wiki.usages(5).unwrap().iter().map(|usage| usage.entity.number()).eq(2..=140_001));
            assert_eq!(snapshot.top(&[wiki], 1).unwrap()[0].pages, 140_000);
            let info = wiki.info().unwrap();
            assert_eq!((info.usage_rows, info.using_pages), (280_000, 140_001));
            snapshot.verify().unwrap();
            fixture.wikis.compact(&fixture.resources).unwrap();
        }
    }
}

/// Sparse and dense pages, with one aspect and with two, and a batch that ends between the two aspects of a page.
#[test]
fn hot_entities_list_the_same_pages_either_way() {
    let mut fixture = Fixture::new();
    let dense = (1..70_000).flat_map(|page| ["S", "T"].map(|aspect| format!("(0,'Q2','{aspect}',{page})")));
    let sparse = (1..=5001).map(|page| format!("(0,'Q1','S',{})", page * 800_000u32));
    fixture.import(&[&usage(&dense.chain(sparse).collect::<Vec<_>>().join(","))]).unwrap();
    let snapshot = fixture.wikis.snapshot().unwrap();
    let (wiki, mut listed) = (snapshot.wiki("xwiki").unwrap(), Vec::new());
    for (entity, count) in [("Q1", 5001), ("Q2", 69_999)] {
        for wanted in [|_: &Aspect| true, |aspect: &Aspect| aspect.code() == Code::Sitelinks] {
            wiki.list_pages(id(entity), wanted, &mut listed).unwrap();
            assert_eq!(listed.len(), count);
            assert!(wiki.pages(id(entity), wanted).unwrap().iter().eq(listed.iter().copied()));
        }
    }
}
