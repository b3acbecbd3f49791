//! Triples that are nearly, but often not quite, what Wikidata writes: every inline form and its closest misses.

use fastrand::Rng;

const W: &str = "http://www.wikidata.org/";
const ONTOLOGY: &str = "http://wikiba.se/ontology#";
const XSD: &str = "http://www.w3.org/2001/XMLSchema#";
pub const TYPE: &str = "<http://www.w3.org/1999/02/22-rdf-syntax-ns#type>";

fn pick<'a>(rng: &mut Rng, words: &'a str) -> &'a str {
    rng.choice(words.split(' ').collect::<Vec<_>>()).unwrap()
}

fn entity(rng: &mut Rng) -> &'static str {
    pick(rng, "Q1 Q1 Q2 Q2 Q3 Q4294967295 P31 L7 L7-F1 L7-S2 M5 Q01 Q4294967296 L7-F0")
}

fn statement(rng: &mut Rng, owner: &str) -> String {
    let name = pick(
        rng,
        "D8404CDA-25E4-4334-AF13-A3290BCD9C0F d8404cda-25e4-4334-af13-a3290bcd9c0f \
        F1234567-25e4-4334-AF13-a3290bcd9c0f 12345678-1234-1234-1234-123456789012 s1 a.b",
    );
    let owner = if rng.u8(..5) == 0 { owner.replacen('Q', "q", 1) } else { owner.to_owned() };
    format!("<{W}entity/statement/{owner}-{name}>")
}

fn article(rng: &mut Rng) -> String {
    format!(
        "<https://{}/wiki/{}>",
        pick(rng, "en.wikipedia.org de.wikipedia.org example.org"),
        pick(rng, "A_b Caf%C3%A9 Café")
    )
}

fn node(rng: &mut Rng, focus: &str) -> String {
    let owner = if rng.u8(..4) > 0 { focus } else { entity(rng) };
    match rng.u8(..14) {
        0..4 => format!("<{W}entity/{owner}>"),
        4..8 => statement(rng, owner),
        8 => format!("<https://www.wikidata.org/wiki/Special:EntityData/{owner}>"),
        9 => format!("<{W}reference/{}>", pick(rng, "0a aB 9f").repeat(20)),
        10 => format!("<{W}value/{}>", pick(rng, "00 fe").repeat(rng.usize(15..17))),
        11 => format!("_:{}", pick(rng, "a b1 0.x é")),
        12 => article(rng),
        _ => predicate(rng),
    }
}

fn predicate(rng: &mut Rng) -> String {
    let families = "direct/ direct/ direct-normalized/   statement/ statement/ statement/value-normalized/ qualifier/ novalue/ other/";
    match rng.u8(..12) {
        0..5 => format!("<{W}prop/{}P{}>", pick(rng, families), pick(rng, "31 31 279 4294967295 0")),
        5 | 6 => TYPE.to_owned(),
        7 => format!("<{}rank>", pick(rng, "http://wikiba.se/ontology# http://wikiba.se/ontology-beta#")),
        8 => format!("<http://schema.org/{}>", pick(rng, "name description about isPartOf inLanguage version")),
        9 => format!("<http://www.w3.org/2004/02/skos/core#{}>", pick(rng, "prefLabel altLabel")),
        10 => format!("<http://www.w3.org/{}>", pick(rng, "2000/01/rdf-schema#label 2002/07/owl#sameAs")),
        _ => format!("<urn:x:{}>", pick(rng, r"a ab \u00E9 é \u0000 a\u0020b")),
    }
}

fn object(rng: &mut Rng, focus: &str) -> String {
    let text = pick(rng, r#"a  b\n\"\\ \u00e9 é \U0001F600 \u0000\t #.<>"#);
    match rng.u8(..12) {
        0..4 => node(rng, focus),
        4 => format!(
            "<{ONTOLOGY}{}>",
            pick(rng, "Statement BestRank NormalRank PreferredRank DeprecatedRank Item Nonsense")
        ),
        5..8 => format!("\"{text}\"@{}", pick(rng, "en en de zzz mul en-gb zh-classical x")),
        8 => format!("\"{text}\"{}", pick(rng, " ^^<urn:x:type> ^^<http://www.w3.org/2001/XMLSchema#string>")),
        9 => format!("\"{}\"^^<{XSD}integer>", pick(rng, "0 7 007 +7 -7 999999999999999 9999999999999999999 ")),
        10 => format!(
            "\"{}\"^^<{XSD}decimal>",
            pick(rng, "+0 -0 +0.00 -0.05 +1. +.5 1.5 +01 +123456789012345 +0.12345678901234 +1234567890123456")
        ),
        _ => {
            let (year, rest) = (
                pick(rng, "1952 0000 -0000 -0043 9999 -9999 -13798000000"),
                pick(rng, "03-11T00:00:00Z 12-31T23:59:59Z 00-00T24:00:00Z 13-01T00:00:00Z"),
            );
            format!("\"{year}-{rest}\"^^<{XSD}dateTime>")
        }
    }
}

fn push_article(rng: &mut Rng, focus: &str, lines: &mut Vec<String>) {
    let url = article(rng);
    let host = url.split('/').nth(2).unwrap();
    let title = if url.contains("A_b") { "A b" } else { "Café" };
    let pairs = [
        format!("{TYPE} <http://schema.org/Article>"),
        format!("<http://schema.org/about> <{W}entity/{focus}>"),
        "<http://schema.org/inLanguage> \"en\"".to_owned(),
        format!("<http://schema.org/isPartOf> <https://{host}/>"),
        format!("<http://schema.org/name> \"{title}\"@en"),
        format!("<{ONTOLOGY}badge> <{W}entity/Q17437796>"),
    ];
    lines.extend(pairs.iter().filter(|_| rng.u8(..8) > 0).map(|pair| format!("{url} {pair} .\n")));
}

pub fn lines(rng: &mut Rng, entities: usize) -> Vec<String> {
    let mut lines = Vec::new();
    for _ in 0..entities {
        let focus = if rng.bool() { entity(rng).to_owned() } else { format!("Q{}", rng.u32(10..1000)) };
        lines.push(format!(
            "<https://www.wikidata.org/wiki/Special:EntityData/{focus}> {TYPE} <http://schema.org/Dataset> .\n"
        ));
        if rng.u8(..4) == 0 {
            push_article(rng, &focus, &mut lines);
        }
        for _ in 0..rng.usize(..60) {
            let value = object(rng, &focus);
            lines.push(format!("{} {} {value} .\n", node(rng, &focus), predicate(rng)));
            if rng.u8(..8) == 0 {
                let (node, [claim, main]) = (
                    statement(rng, &focus),
                    *rng.choice(&[["direct", "statement"], ["direct-normalized", "statement/value-normalized"]])
                        .unwrap(),
                );
                lines.push(format!("<{W}entity/{focus}> <{W}prop/{claim}/P31> {value} .\n"));
                lines.push(format!("<{W}entity/{focus}> <{W}prop/P31> {node} .\n"));
                lines.push(format!("{node} <{W}prop/{main}/P31> {value} .\n"));
            }
        }
    }
    lines
}
