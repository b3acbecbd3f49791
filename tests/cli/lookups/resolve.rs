use super::{import_pages, with_store};
use crate::support::Sandbox;

#[track_caller]
pub(super) fn check(sandbox: &Sandbox, options: &str, cases: &[(&str, &str)]) {
    let keys: String = cases.iter().map(|(key, _)| format!("{key}\n")).collect();
    let expected: String = cases.iter().map(|(key, answer)| format!("{key}\t{answer}\n")).collect();
    let run =
        sandbox.run_with_input(&Vec::from_iter(["resolve"].into_iter().chain(options.split(' '))), keys.as_bytes());
    assert_eq!((run.code, run.stdout), (0, expected), "{options}: {}", run.stderr);
}

#[test]
fn titles_come_as_people_paste_them() {
    let cases = [
        ("AC/DC", "Q1"),
        ("AC%2FDC", "Q1"),
        ("aC/DC#History", "Q1"),
        ("100%", "Q3"),
        ("100%25", "Q3"),
        ("C++", "Q4"),
        ("c%2B%2B", "Q4"),
        ("C#", ""),
        ("\"Angus Young\"", "Q12"),
        ("cafe\u{301}_\u{a0}society\u{200e}", "Q6"),
        ("Caf%C3%A9%20society", "Q6"),
        ("Café Society", ""),
        ("Q2", "Q7"),
        ("Who?", "Q8"),
        ("Who?action=edit", "Q9"),
        ("Australia?", ""),
        ("category:bands", "Q10"),
        ("HTTP://EN.M.WIKIPEDIA.ORG/wiki/AC/DC?useskin=x#top", "Q1"),
        ("https://de.wikipedia.org/wiki/Australia", ""),
    ];
    check(&with_store(), "--store wd --site enwiki", &cases);
}

#[test]
fn titles_are_decoded_as_mediawiki_does() {
    let sandbox = Sandbox::new();
    let titles = ["AT&T", "McDonald's", "Café society", "R&regular", "File:A b.png", "En:suite"];
    let links = Vec::from_iter(titles.into_iter().zip(1..).map(|(title, item)| ("en.wikipedia.org", title, item)));
    sandbox.write("dump.ttl", super::dump_with("", &links));
    sandbox.ok(&["convert", "dump.ttl", "-o", "wd"]);
    let urls = [
        ("https://en.wikipedia.org/wiki/McDonald&#39;s#History", "Q2"),
        ("https:&#x2F;&#x2F;en.wikipedia.org/wiki/AT&amp;T", "Q1"),
        ("https://en.wikipedia.org/wiki/AT%26amp%3BT", "Q1"),
        ("https://en.wikipedia.org/w/index.php?oldid=1&amp;title=AT%26T", "Q1"),
    ];
    let titles = [
        ("AT&T", "Q1"),
        ("aT&amp;T", "Q1"),
        ("AT&#38;T#History", "Q1"),
        ("AT&amp;amp;T", ""),
        ("McDonald&#x27;s", "Q2"),
        ("McDonald&apos;s", "Q2"),
        ("Caf&eacute;&nbsp;society", "Q3"),
        ("Cafe&#769; society&lrm;", "Q3"),
        ("\u{202a}_: café\u{180e}\u{3000} _society #Origins", "Q3"),
        ("Café society%23Origins", "Q3"),
        ("EN: café society", "Q3"),
        ("de:Café society", ""),
        ("r&regular", "Q4"),
        (":image : a__b.png", "Q5"),
        ("En:suite", "Q6"),
    ];
    check(&sandbox, "--store wd --site enwiki", &[&urls[..], &titles].concat());
    check(&sandbox, "--store wd", &[&urls[..], &[("\u{200e}Q1\u{200f}", "Q1")]].concat());
}

#[test]
fn every_input_line_gets_an_output_line() {
    let sandbox = with_store();
    let cases = [("", ""), ("", ""), ("Q1", "Q1"), ("Q777", ""), ("", "")].repeat(9000);
    check(&sandbox, "--store wd", &cases);
    let run = sandbox.run_with_input(&["resolve", "--store", "wd"], b" \r\nQ1\r\n\r\n");
    assert_eq!((&*run.stdout, run.stderr.trim()), ("\t\nQ1\tQ1\n\t\n", "1 of 1 key answered"));
}

#[test]
fn merged_ids_end_at_their_last_target() {
    // Q1000 to Q1299 are merged into the next in the store, Q1300 to Q1599 in the wiki's tables, and Q1600 in the store.
    let merges = (1000..1300).map(|id| (id, id + 1)).chain([(1600, 1), (2000, 2001), (2001, 2000), (2100, 2101)]);
    let merges: String = merges.map(|(from, to)| format!("wd:Q{from} owl:sameAs wd:Q{to} .\n")).collect();
    let sandbox = Sandbox::new();
    sandbox.write("dump.ttl", super::dump_with(&merges, super::LINKS));
    sandbox.ok(&["convert", "dump.ttl", "-o", "wd"]);
    check(&sandbox, "--store wd", &[("Q1000", "Q1300"), ("Q1299", "Q1300"), ("Q2000", "")]);

    let items = (1300..1600).map(|id| (id, id + 1)).chain([(2101, 2100), (2200, 2200), (2, 3)]);
    let mut redirects = Vec::from_iter(items.map(|(from, to)| (0, format!("Q{from}"), format!("Q{to}"))));
    redirects.push((146, "L5".into(), "L6".into()));
    let pages = redirects.iter().enumerate().map(|(page, (ns, from, _))| format!("({page},{ns},'{from}',1)"));
    sandbox.import_table("wikis", "wikidatawiki", "page", &Vec::from_iter(pages).join(","));
    assert!(sandbox.fails(1, &["resolve", "--store", "wd", "--wikis", "wikis", "Q1300"]).contains("redirect dump"));
    let targets = redirects.iter().enumerate().map(|(page, (ns, _, to))| format!("({page},{ns},'{to}','','')"));
    sandbox.import_table("wikis", "wikidatawiki", "redirect", &Vec::from_iter(targets).join(","));
    let cases =
        [("Q1000", "Q1"), ("Q1450", "Q1"), ("L5", "L6"), ("Q2100", ""), ("Q2200", ""), ("Q2", "Q2"), ("Q777", "")];
    check(&sandbox, "--store wd --wikis wikis", &cases);
    check(&sandbox, "--store wd --wikis wikis --to enwiki.title", &[("Q1300", "AC/DC")]);
    check(&sandbox, "--wikis wikis", &[("Q1300", "Q1600"), ("Q2", "Q3")]);
}

#[test]
fn a_long_chain_of_redirect_pages_ends_at_its_article() {
    let sandbox = Sandbox::new();
    let rows = |row: fn(u32) -> String, last| Vec::from_iter((1..=last).map(row)).join(",");
    sandbox.import_table("wikis", "enwiki", "page", &rows(|page| format!("({page},0,'P{page}',1)"), 200));
    sandbox.import_table("wikis", "enwiki", "redirect", &rows(|page| format!("({page},0,'P{}','','')", page + 1), 199));
    sandbox.import_table("wikis", "enwiki", "page_props", "(200,'wikibase_item','Q7')");
    check(&sandbox, "--wikis wikis --site enwiki", &[("P1", "Q7"), ("P2", "Q7")]);
}

#[test]
fn the_first_letter_follows_the_wiki() {
    let sandbox = with_store();
    check(&sandbox, "--store wd --site enwiktionary", &[("café", "Q20"), ("Café", "Q21"), ("haus", "")]);
    check(&sandbox, "--store wd --site kawiki", &[("თბილისი", "Q23"), ("ბათუმი", "")]);
    check(&sandbox, "--store wd --site trwiki", &[("izmir", "Q25"), ("ızmir", "Q26")]);
}

#[test]
fn ids_and_urls_need_no_site() {
    let cases = [
        ("q2", "Q2"),
        ("https://www.wikidata.org/wiki/Q99", "Q2"),
        ("Q777", ""),
        ("de.wikipedia.org/wiki/Australien", "Q2"),
        ("<https://en.wikipedia.org/wiki/C++>", "Q4"),
        ("https://en.wikipedia.org/wiki/Who?", "Q8"),
        ("https://en.wikipedia.org/wiki/Who%3F?oldid=1", "Q8"),
        ("//en.wikipedia.org/w/index.php?title=Angus+Young&oldid=5", "Q12"),
        ("https://example.org/wiki/Australia", ""),
    ];
    let sandbox = with_store();
    check(&sandbox, "--store wd", &cases);
    assert!(sandbox.run(&["resolve", "--store", "wd", "Australia"]).stderr.contains("--site"));
}

#[test]
fn any_column_can_be_the_answer() {
    let sandbox = with_store();
    check(&sandbox, "--store wd --site enwiki --to dewiki.title", &[("Australia", "Australien"), ("C", ""), ("x", "")]);
    check(&sandbox, "--store wd --to dewiki", &[("Q99", "https://de.wikipedia.org/wiki/Australien")]);
    check(&sandbox, "--store wd --to P17.label --lang de", &[("Q777", ""), ("Q1", "Australien"), ("Q2", "")]);
    check(&sandbox, "--store wd --to P345", &[("Q10", "nm10|shared")]);
    assert!(sandbox.fails(2, &["resolve", "--store", "wd", "Q1", "--to", "lable"]).contains("label"));
    assert!(sandbox.fails(2, &["resolve", "--store", "wd", "Q1", "--site", "english"]).contains("enwiki"));
}

#[test]
fn external_ids_give_all_their_holders() {
    let sandbox = with_store();
    check(&sandbox, "--store wd --property P345", &[("nm1", "Q1"), ("shared", "Q2|Q10"), ("nm", "")]);
    check(&sandbox, "--store wd --property P214", &[("123", "Q10"), ("nm1", "")]);
    assert!(sandbox.fails(1, &["resolve", "--store", "wd", "--property", "P373", "x"]).contains("--index P373"));

    sandbox.write("dump.nt", sandbox.ok(&["export", "wd"]));
    sandbox.ok(&["convert", "dump.nt", "-o", "part", "--part", "1/1"]);
    sandbox.ok(&["link", "part", "-o", "wd", "--force", "--index", "P373,P17"]);
    sandbox.ok(&["verify", "wd"]);
    check(&sandbox, "--store wd --property P373", &[("not an id", "Q1")]);
    check(&sandbox, "--store wd --property P17", &[("Q2", "Q1")]);
    check(&sandbox, "--store wd --property P345", &[("nm1", "Q1"), ("shared", "Q2|Q10"), ("nm", "")]);
}

#[test]
fn ids_that_fill_several_shards_and_batches_are_all_found() {
    let sandbox = Sandbox::new();
    let claims: String = (1..=70_000).map(|item| format!("wd:Q{item} wdt:P1 \"all\", \"v{}\" .\n", item / 2)).collect();
    sandbox.write("dump.ttl", super::dump_with(&claims, &[]));
    sandbox.ok(&["convert", "dump.ttl", "-o", "wd", "--index", "P1"]);
    let mut cases: Vec<_> =
        (1..35_000).map(|half| (format!("v{half}"), format!("Q{}|Q{}", 2 * half, 2 * half + 1))).collect();
    cases.push(("all".into(), Vec::from_iter((1..=70_000).map(|item| format!("Q{item}"))).join("|")));
    check(&sandbox, "--store wd --property P1", &Vec::from_iter(cases.iter().map(|(key, ids)| (&**key, &**ids))));
}

#[test]
fn redirects_are_followed_with_or_without_a_store() {
    let sandbox = with_store();
    import_pages(&sandbox);
    let titles = [
        ("aCDC", "Q1"),
        ("Acca_Dacca", "Q1"),
        ("Ping", ""),
        ("Angus Young", "Q12"),
        ("Elsewhere", ""),
        ("No item", ""),
    ];
    for sources in ["--wikis wikis", "--wikis wikis --store wd"] {
        check(&sandbox, &format!("{sources} --site enwiki"), &titles);
        check(
            &sandbox,
            &format!("{sources} --site enwiki --page-ids"),
            &[("3", "Q1"), ("6", "Q12"), ("77", ""), ("x", "")],
        );
        check(&sandbox, &format!("{sources} --to enwiki.title"), &[("Q10", "Category:Bands"), ("Q777", "")]);
        check(&sandbox, &format!("{sources} --to enwiki.pageid"), &[("https://en.wikipedia.org/?curid=2", "1")]);
    }
    check(&sandbox, "--wikis wikis --store wd --site enwiki", &[("Oz", "Q2")]);
    assert!(sandbox.fails(1, &["resolve", "--wikis", "wikis", "--site", "dewiki", "x"]).contains("wikimill import"));
    assert!(sandbox.fails(1, &["resolve", "--wikis", "wikis", "--to", "label", "Q1"]).contains("--store"));
}

#[test]
fn saved_lists_read_like_clean_ones_or_say_why_not() {
    let (sandbox, arguments) = (with_store(), ["resolve", "--store", "wd", "--site", "enwiki"]);
    let run = sandbox.run_with_input(&arguments, "\u{feff}C\r\n\r\n a\tb \r\nWho".as_bytes());
    assert_eq!((run.code, &*run.stdout), (0, "C\tQ5\n\t\na\\tb\t\nWho\tQ9\n"));
    let run = sandbox.run_with_input(&arguments, b"C\nCaf\xe9 society\n");
    assert!(run.code == 3 && run.stderr.contains("line 2"), "{}", run.stderr);
    assert!(sandbox.run_with_input(&arguments, b"C\rWho\r").stderr.contains("carriage return"));

    sandbox.ok(&["convert", "dump.ttl", "-o", "wd", "--force", "--only", "terms"]);
    assert!(sandbox.fails(1, &arguments).contains("no sitelinks"));
}
