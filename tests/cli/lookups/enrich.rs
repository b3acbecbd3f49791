use std::collections::{BTreeMap, BTreeSet};
use std::fmt::Write as _;
use std::io::{Read, Write};

use super::{import_pages, store_of, with_store};
use crate::support::{Sandbox, repository};

const BY_TITLE: &str = "--by title --site enwiki --columns label";

/// The arguments of `enrich` on the store `wd`.
fn arguments<'a>(file: &'a str, options: &'a str) -> Vec<&'a str> {
    ["enrich", "wd", file].into_iter().chain(options.split(' ')).collect()
}

#[track_caller]
fn enriched(sandbox: &Sandbox, table: &str, options: &str) -> String {
    sandbox.write("in.csv", table);
    sandbox.ok(&arguments("in.csv", options))
}

#[test]
fn the_users_bytes_come_back_with_the_added_cells_after_them() {
    let table = "Offices, 2025\r\n\r\nzip,Title ,zip,label,Match\r\n007,AC/DC,\"a,\n\"\"b\"\"\",=1+1,\r\n\r\n\
        1.50, \"australia\" \r\n,,,,\r\n3,Nowhere,,,x,,";
    let expected = "Offices, 2025\r\n\r\nzip,Title ,zip,label,Match,wikidata_id,match_2,label_2,candidates\r\n\
        007,AC/DC,\"a,\n\"\"b\"\"\",=1+1,,Q1,exact,AC/DC,\r\n\r\n1.50, \"australia\" ,,,,Q2,exact,Australia,\r\n\
        ,,,,,,none,,\r\n3,Nowhere,,,x,,none,,\r\n";
    assert_eq!(enriched(&with_store(), table, BY_TITLE), expected);
}

#[test]
fn each_kind_of_key_says_how_it_matched() {
    let sandbox = with_store();
    import_pages(&sandbox);
    let titles = "title\nAC/DC\nacca_Dacca\nAngus Young\nOz\nPing\nNo item\n";
    assert_eq!(
        enriched(&sandbox, titles, "--by 1 --site enwiki --wikis wikis --columns id"),
        "title,wikidata_id,match,id,candidates\nAC/DC,Q1,exact,Q1,\nacca_Dacca,Q1,redirect,Q1,\n\
         Angus Young,Q12,exact,Q12,\nOz,Q2,redirect,Q2,\nPing,,none,,\nNo item,,none,,\n"
    );
    sandbox.write("ids.csv", "k\nq2\nQ99\nhttps://de.wikipedia.org/wiki/Australien\nQ404\nAustralia\n");
    let run = sandbox.run(&arguments("ids.csv", "--by k --columns label --lang de"));
    let matches = Vec::from_iter(run.stdout.lines().skip(1).map(|line| line.split_once(',').unwrap().1));
    let exact = "Q2,exact,Australien,";
    assert_eq!(matches, [exact, "Q2,redirect,Australien,", exact, ",none,,", ",none,,"]);
    assert!(run.stderr.starts_with("5 rows: 2 exact, 1 redirect, 0 ambiguous, 2 none\n"), "{}", run.stderr);
    assert!(run.stderr.contains("no entity id or URL in 1 key"), "{}", run.stderr);
    assert_eq!(
        enriched(&sandbox, "k\nnm1\nshared\n", "--by k --property P345 --columns P17"),
        "k,wikidata_id,match,P17,candidates\nnm1,Q1,exact,Q2,\nshared,,ambiguous,,Q2|Q10\n"
    );
    let narrowed = enriched(&sandbox, "k\nshared\n", "--by k --property P345 --where P214 --columns id");
    assert!(narrowed.ends_with("\nshared,Q10,exact,Q10,\n"), "{narrowed}");
}

#[test]
fn names_match_as_a_plain_search_of_the_dump_says() {
    let (mut random, mut facts, mut titles) = (fastrand::Rng::with_seed(15), String::new(), Vec::new());
    let mut terms = Vec::new();
    let mut rank = BTreeMap::new();
    for item in 100..1100 {
        let (class, links) = (random.u32(1..=3), random.usize(..3));
        writeln!(facts, "wd:Q{item} a wikibase:Item ; wdt:P31 wd:Q{class} .").unwrap();
        for language in ["en", "de", "mul"] {
            for predicate in ["rdfs:label", "<http://www.w3.org/2004/02/skos/core#altLabel>"] {
                // Small numbers are shared by many entities, and large ones by few.
                let name = format!("né {}", random.u32(..60) * random.u32(..60));
                if random.bool() {
                    writeln!(facts, "wd:Q{item} {predicate} \"{name}\"@{language} .").unwrap();
                    terms.push((name, language, item, class));
                }
            }
        }
        let hosts = ["en.wikipedia.org", "de.wikipedia.org"].into_iter().take(links);
        titles.extend(hosts.map(|host| (host, format!("T{item}"), item)));
        rank.insert(item, (2 - links, item));
    }
    let links = Vec::from_iter(titles.iter().map(|(host, title, item)| (*host, title.as_str(), *item)));
    let sandbox = store_of(&format!("{facts} wd:Q2 wdt:P279 wd:Q1 ."), &links);
    for (options, languages, classes) in [("", "en de mul", 1..=3), (" --lang de --class Q1", "de mul", 1..=2)] {
        let (mut table, mut expected) = ("k\n".to_owned(), "k,wikidata_id,match,id,candidates\n".to_owned());
        for number in 0..3600 {
            let name = format!("né {number}");
            let own = terms.iter().filter(|it| it.0 == name && languages.contains(it.1) && classes.contains(&it.3));
            let best = BTreeSet::from_iter(own.map(|term| rank[&term.2]));
            let best = Vec::from_iter(best.iter().take(5).map(|(_, item)| format!("Q{item}")));
            let typed = if number % 2 == 0 { name } else { format!(" ne\u{301} {number}") };
            writeln!(table, "{typed}").unwrap();
            match &best[..] {
                [] => writeln!(expected, "{typed},,none,,"),
                [id] => writeln!(expected, "{typed},{id},exact,{id},"),
                _ => writeln!(expected, "{typed},,ambiguous,,{}", best.join("|")),
            }
            .unwrap();
        }
        assert!(["exact", "none", "ambiguous"].iter().all(|kind| expected.matches(kind).count() > 100));
        assert!(enriched(&sandbox, &table, &format!("--by k --name --columns id{options}")) == expected, "{options}");
    }
}

#[test]
fn names_are_found_in_a_store_without_columns_even_from_a_pipe() {
    let (sandbox, released) = (Sandbox::new(), repository().join("tests/released/0.1.0"));
    sandbox.ok(&["convert", released.join("inputs/dump.ttl").to_str().unwrap(), "-o", "wd"]);
    let table = sandbox.ok(&["extract", "wd", "--columns", "label"]) + "Nowhere\n";
    let run = |store| {
        let arguments = ["enrich", store, "-", "--by", "label", "--name", "--columns", "id"];
        sandbox.run_with_input(&arguments, table.as_bytes())
    };
    let old = released.join("store");
    let (indexed, scanned) = (run("wd"), run(old.to_str().unwrap()));
    assert!(indexed.stdout.matches(",exact,").count() > 2, "{}", indexed.stdout);
    assert_eq!(scanned.stdout, indexed.stdout);
    assert!(scanned.stderr.contains("no index of names") && !indexed.stderr.contains("no index of names"));
}

#[test]
fn quantities_get_a_column_of_units_if_the_matched_rows_mix_them() {
    let mut facts = "wd:P2046 wikibase:propertyType wikibase:Quantity .".to_owned();
    for (item, unit) in [(1, 70), (2, 70), (3, 71)] {
        let (amount, node) = (format!("\"+{item}\"^^xsd:decimal"), format!("wdv:{item:032}"));
        facts += &format!(
            "wd:Q{item} a wikibase:Item ; wdt:P2046 {amount} ; p:P2046 wds:Q{item}-a . wds:Q{item}-a a wikibase:BestRank ; \
             wikibase:rank wikibase:NormalRank ; ps:P2046 {amount} ; psv:P2046 {node} . \
             {node} wikibase:quantityAmount {amount} ; wikibase:quantityUnit wd:Q{unit} .\n"
        );
    }
    let sandbox = store_of(&facts, &[]);
    let piped =
        |table: &str| sandbox.run_with_input(&arguments("-", "--by k --columns P2046"), table.as_bytes()).stdout;
    assert_eq!(piped("k\nQ2\nQ1\n"), "k,wikidata_id,match,P2046,candidates\nQ2,Q2,exact,2,\nQ1,Q1,exact,1,\n");
    assert_eq!(
        piped("k\nQ3\nQ1\n"),
        "k,wikidata_id,match,P2046,P2046_unit,candidates\nQ3,Q3,exact,3,Q71,\nQ1,Q1,exact,1,Q70,\n"
    );
}

#[test]
fn many_rows_keep_their_order_on_any_number_of_threads() {
    let (sandbox, mut random) = (with_store(), fastrand::Rng::with_seed(1));
    let keys = [("AC/DC", "Q1,exact,AC/DC,"), ("Australia", "Q2,exact,Australia,"), ("?", ",none,,")];
    let (mut table, mut expected) = ("n,title\n".to_owned(), "n,title,wikidata_id,match,label,candidates\n".to_owned());
    for row in 0..30_000 {
        let (key, added) = keys[random.usize(..keys.len())];
        writeln!(table, "{row:040},{key}").and(writeln!(expected, "{row:040},{key},{added}")).unwrap();
    }
    for threads in [1, 3] {
        assert!(enriched(&sandbox, &table, &format!("{BY_TITLE} --threads {threads}")) == expected);
    }
}

#[test]
fn rows_with_huge_cells_are_written_in_smaller_batches() {
    let label = "x".repeat(5000);
    let sandbox = store_of(&format!("wd:Q1 a wikibase:Item ; rdfs:label \"{label}\"@en ."), &[]);
    let table = String::from_iter((0..4000).map(|row| format!("{row},Q1\n")));
    let expected = table.replace('\n', &format!(",Q1,exact,{label},\n"));
    sandbox.write("in.csv", format!("n,k\n{table}"));
    let run = sandbox.run(&arguments("in.csv", "--by k --columns label"));
    assert!(
        run.stdout.split_once('\n').unwrap().1 == expected && run.stderr.starts_with("4,000 rows"),
        "{}",
        run.stderr
    );
}

#[test]
fn the_delimiter_and_byte_order_mark_stay_unless_another_format_is_asked_for() {
    let sandbox = with_store();
    let options = "--by title --site enwiki --columns label@de";
    let utf_16 = "\u{feff}sep=;\nn;title\n1,5;AC/DC\n".encode_utf16().flat_map(u16::to_le_bytes);
    sandbox.write("in.csv", Vec::from_iter(utf_16));
    for (file, expected) in [
        ("a.csv", "sep=;\nn;title;wikidata_id;match;label@de;candidates\n1,5;AC/DC;Q1;exact;\"AC \"\"DC\"\"\";\n"),
        ("a.TSV", "n\ttitle\twikidata_id\tmatch\tlabel@de\tcandidates\n1,5\tAC/DC\tQ1\texact\tAC \"DC\"\t\n"),
    ] {
        sandbox.ok(&arguments("in.csv", &format!("{options} -o {file}")));
        assert_eq!(sandbox.read(file), format!("\u{feff}{expected}"));
    }
    assert!(sandbox.fails(2, &arguments("in.csv", &format!("{options} -o a.parquet"))).contains("csv, tsv or xlsx"));
    assert_eq!(sandbox.run(&arguments("in.csv", &format!("{options} -o in.csv"))).code, 2);
}

#[test]
fn quotes_and_commas_in_a_title_find_that_title() {
    let links = [("\"Heroes\"", 1), ("Heroes", 2), ("Paris, Texas", 3), ("Paris", 4)];
    let sandbox = store_of("", &links.map(|(title, item)| ("en.wikipedia.org", title, item)));
    let ids = |file, table: &str| {
        sandbox.write(file, table);
        let found = sandbox.ok(&arguments(file, "--by title --site enwiki --columns id --format tsv"));
        Vec::from_iter(found.lines().skip(1).map(|line| line.rsplit('\t').nth(1).unwrap())).join(" ")
    };
    assert_eq!(ids("a.csv", "title\nParis, Texas\n\"Paris, Texas\"\n\"Heroes\"\n\"\"\"Heroes\"\"\"\n"), "Q3 Q3 Q2 Q1");
    assert_eq!(ids("a.tsv", "n\ttitle\n1\t\"Heroes\"\n2\t\"\"\"Heroes\"\"\"\n3\t\"Paris, Texas\"\n"), "Q1 Q1 Q3");
    assert_eq!(ids("a.tsv", "\"n\"\t\"title\"\n1\t\"Heroes\"\n"), "Q2");
}

#[test]
fn a_file_that_is_unclear_is_refused_with_its_line_and_leaves_no_output() {
    let sandbox = with_store();
    let cases: [(&[u8], i32, &str); 8] = [
        (&vec![b'x'; 2 << 20], 1, "in.csv:1: the line is longer than 1 MiB"),
        (b"title,n\n\"a\nb\",1\nParis, Texas,2\n", 1, "in.csv:4: the row has 3 cells, but the header on line 1 has 2"),
        (b"title,n\n\"Who,1\nC,2\n", 1, "in.csv:2: a cell opens a quote"),
        (b"title,n\nCaf\xe9,1\n", 1, "in.csv:2: the text is not UTF-8"),
        (b"title,n,title\n", 2, "--by 1 or --by 3"),
        (b"name;n\nC;1\n", 2, "no column named \"title\"; its row 1 has \"name\", \"n\""),
        (b"", 1, "in.csv is empty"),
        (b"PK\x03\x04 and no more", 1, "no sound .xlsx workbook"),
    ];
    for (table, code, message) in cases {
        sandbox.write("in.csv", table);
        let error = sandbox.fails(code, &arguments("in.csv", &format!("{BY_TITLE} -o out.csv")));
        assert!(error.contains(message) && !sandbox.path("out.csv").exists(), "{error}");
    }
}

#[test]
fn text_from_the_dump_stays_text_and_a_workbook_gives_the_same_table_back() {
    let sandbox = store_of(r#"wd:Q1 a wikibase:Item ; rdfs:label "=1+1 <b>&_x0041_\u0007"@en ."#, &[]);
    let (table, label) = ("zip,k,n\n007,Q1,1.50\n\n-2.5,Q7,+47 22\n", "=1+1 <b>&_x0041_\u{7}");
    let expected = |label: &str| {
        format!("zip,k,n,wikidata_id,match,label,candidates\n007,Q1,1.50,Q1,exact,{label},\n\n-2.5,Q7,+47 22,,none,,\n")
    };
    assert_eq!(enriched(&sandbox, table, "--by k --columns label"), expected(&format!("'{label}")));
    assert_eq!(enriched(&sandbox, table, "--by k --columns label --verbatim"), expected(label));

    enriched(&sandbox, table, "--by k --columns label -o once.xlsx");
    sandbox.ok(&arguments("once.xlsx", "--by k --columns id -o twice.xlsx"));
    let thrice = sandbox.ok(&arguments("twice.xlsx", "--by wikidata_id_2 --columns label --verbatim"));
    assert_eq!(
        thrice,
        format!(
            "zip,k,n,wikidata_id,match,label,candidates,wikidata_id_2,match_2,id,candidates_2,\
             wikidata_id_3,match_3,label_2,candidates_3\n007,Q1,1.50,Q1,exact,{label},,Q1,exact,Q1,,Q1,exact,{label},\n\n\
             -2.5,Q7,+47 22,,none,,,,none,,,,none,,\n"
        )
    );
    let workbook = std::fs::read(sandbox.path("once.xlsx")).unwrap();
    assert!(
        sandbox
            .run_with_input(&arguments("-", "--by k --columns id"), &workbook)
            .stdout
            .contains(&format!(",'{label},"))
    );
}

#[test]
fn the_other_parts_of_a_workbook_are_copied() {
    let sandbox = with_store();
    enriched(&sandbox, "title\nC\n", &format!("{BY_TITLE} -o in.xlsx"));
    let open = |name| std::fs::File::options().read(true).write(true).open(sandbox.path(name)).unwrap();
    let add_part = |name: &str| {
        let mut workbook = zip::ZipWriter::new_append(open("in.xlsx")).unwrap();
        workbook.start_file(name, zip::write::SimpleFileOptions::default()).unwrap();
        workbook.write_all(b"<chart/>").unwrap();
        workbook.finish().unwrap();
    };
    add_part("xl/charts/chart1.xml");
    sandbox.ok(&arguments("in.xlsx", &format!("{BY_TITLE} --sheet sheet1 -o out.xlsx")));
    let (mut copy, mut chart) = (zip::ZipArchive::new(open("out.xlsx")).unwrap(), String::new());
    copy.by_name("xl/charts/chart1.xml").unwrap().read_to_string(&mut chart).unwrap();
    assert_eq!(chart, "<chart/>");
    assert!(sandbox.fails(2, &arguments("in.xlsx", &format!("{BY_TITLE} --sheet Data"))).contains("[\"Sheet1\"]"));

    add_part("xl/vbaProject.bin");
    assert!(sandbox.fails(2, &arguments("in.xlsx", &format!("{BY_TITLE} -o out.xlsx"))).contains("has macros"));
}

#[cfg(feature = "serve")]
#[test]
fn the_server_answers_as_the_command_does_and_checks_the_whole_body_first() {
    let sandbox = with_store();
    import_pages(&sandbox);
    let server = super::http::Server::start(&sandbox, "--store wd --wikis wikis");
    let (route, table) = ("POST /v1/enrich?by=title&site=enwiki&columns=label", "n,title\n007,ACDC\n8,Nowhere\n");
    let reply = server.send(route, &[], table);
    assert!(
        reply.is_complete && reply.head.contains("text/csv") && reply.body.contains("Q1,redirect"),
        "{}",
        reply.body
    );
    assert_eq!(reply.body, enriched(&sandbox, table, &format!("{BY_TITLE} --wikis wikis")));
    let tsv = server.send(route, &["Content-Type: text/tab-separated-values"], &table.replace(',', "\t"));
    assert_eq!(tsv.body, reply.body.replace(',', "\t"));
    server.send(route, &[], &format!("n,title\n{}1,2,3\n", "1,C\n".repeat(9000))).refuses(400, "the body:9002");
    server.send(route, &[], "PK\u{3}\u{4}").refuses(400, "send CSV or TSV");
    server.send(&format!("{route}&name=true"), &[], table).refuses(400, "only one of");
}

#[test]
fn a_row_of_data_is_not_taken_for_the_header() {
    let (sandbox, cities) = (Sandbox::new(), crate::support::repository().join("examples/cities.nt"));
    sandbox.ok(&["convert", &cities.to_string_lossy(), "-o", "wd"]);
    for (table, by, code, expected) in [
        ("place,kind\nBerlin,capital\nOslo,city\n", "city", 2, "no column named"),
        ("city\nBerlin\nSpringfield, City\n", "city", 0, "Berlin,Q64"),
        ("My offices\n\ncity,city\nOslo,Berlin\n", "2", 0, "Oslo,Berlin,Q64"),
        ("city;area, km2\nBerlin;891,1\n", "1", 1, "give --by a column's name"),
    ] {
        sandbox.write("own.csv", table);
        let run = sandbox.run(&["enrich", "wd", "own.csv", "--by", by, "--site", "enwiki", "--columns", "label"]);
        let printed = run.stdout + &run.stderr;
        assert!(run.code == code && printed.contains(expected), "{table}: {} {printed}", run.code);
    }
}

#[test]
fn a_site_that_nothing_links_to_is_noted() {
    let sandbox = with_store();
    sandbox.write("in.csv", "title\nAustralia\n");
    let notes =
        |site: &str| sandbox.run(&arguments("in.csv", &format!("--by title --site {site} --columns label"))).stderr;
    assert!(notes("xxwiki").contains("nothing in the input links to xxwiki"));
    assert!(!notes("enwiki").contains("nothing in the input"));
}
