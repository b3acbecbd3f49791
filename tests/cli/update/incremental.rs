//! MediaWiki's XML as a file.

use super::{labelled, labels, small_store};
use crate::support::shared;

fn revision(number: u64, text: &str) -> String {
    let escaped = text.replace('&', "&amp;").replace('"', "&quot;").replace('<', "&lt;");
    let text =
        if text.is_empty() { r#"<text deleted="deleted" />"#.to_owned() } else { format!("<text>{escaped}</text>") };
    format!(
        "<revision>\n<id>{number}</id><timestamp>2026-02-01T08:00:00Z</timestamp><contributor><id>99</id></contributor>\
         <model>wikibase-item</model>{text}</revision>\n"
    )
}

fn stored(number: u32, label: &str) -> String {
    let mut entity = labelled(number, 0, label);
    entity.as_object_mut().unwrap().remove("lastrevid");
    entity.to_string()
}

fn export(pages: &[(&str, String)]) -> String {
    let pages =
        pages.iter().map(|(title, revisions)| format!("<page><title>{title}</title><id>5</id>{revisions}</page>\n"));
    format!("<mediawiki>\n<siteinfo></siteinfo>{}</mediawiki>\n", String::from_iter(pages))
}

#[test]
fn each_page_gives_its_newest_revision_however_long_its_history() {
    let sandbox = small_store();
    let long = String::from_iter((11..400).map(|number| revision(number, &stored(1, &"x".repeat(9000)))));
    let talk = revision(900, "hello").replace("wikibase-item", "wikitext");
    sandbox.write(
        "day.xml",
        export(&[
            ("Q1", long + &revision(401, &stored(1, "<new>&é")) + &revision(400, &stored(1, "older"))),
            ("Talk:Q1", talk),
            ("Q2", revision(20, &stored(2, "edited")) + &revision(21, r#"{"entity":"Q2","redirect":"Q1"}"#)),
            ("Q3", revision(30, "") + &revision(31, &stored(3, "three"))),
        ]),
    );
    sandbox.ask("update wd day.xml");
    assert_eq!(sandbox.ask("extract wd -c label,revision"), "label,revision\n<new>&é,401\nthree,31\n");
    assert_eq!(sandbox.ask("extract wd --long redirects --no-header"), "Q2,Q1\n");
    assert!(sandbox.ask("get wd Q1 --format wikibase").starts_with(r#"{"pageid":5,"#));
}

#[test]
fn a_hidden_or_bad_revision_is_kept_aside_and_a_cut_file_changes_nothing() {
    let sandbox = small_store();
    let pages = [
        ("Q1", revision(11, &stored(1, "rude")) + &revision(12, "")),
        ("Q3", revision(13, "{oops}")),
        ("Q2", revision(14, &stored(2, "new"))),
    ];
    let whole = export(&pages);
    for length in [whole.len() - 13, whole.len() / 2] {
        sandbox.write("cut.xml", &whole[..length]);
        assert!(sandbox.fails(1, &["update", "wd", "cut.xml"]).contains("cut short"));
        assert_eq!(labels(&sandbox), "label one two");
    }
    sandbox.write("day.xml", whole);
    assert_eq!((sandbox.run(&["update", "wd", "day.xml"]).code, &*labels(&sandbox)), (3, "label one new"));
    let kept = sandbox.read("wd.rejects");
    assert!(kept.contains("# Q1: its newest revision is hidden") && kept.contains("oops"), "{kept}");
}

#[test]
fn the_obsolete_entities_of_a_real_incremental_are_not_applied() {
    let (Some(file), sandbox) = (shared("data/updates/incr-20140220.xml.bz2"), small_store()) else { return };
    let run = sandbox.run(&["update", "wd", &file]);
    assert!(run.code != 0 && labels(&sandbox) == "label one two", "{}", run.stderr);
}
