//! Runs a scanner as the converter does: in pieces, clearing the graph between them.

use std::collections::BTreeSet;
use std::ops::ControlFlow;

use fastrand::Rng;
use wikimill_dump::reject::{OnReject, Reject};
use wikimill_model::Graph;

#[derive(Debug, Default, PartialEq)]
pub struct Scanned {
    /// As N-Triples, without the final dot.
    pub triples: BTreeSet<String>,
    /// Line number, text and reason.
    pub rejects: Vec<(usize, String, String)>,
}

pub fn spelled(graph: &Graph) -> impl Iterator<Item = String> {
    graph.triples().iter().filter(|triple| !triple.predicate.is_note()).map(|triple| {
        let mut line = Vec::new();
        for id in [triple.subject, triple.predicate, triple.object] {
            graph.namespaces().write_ntriples(graph.term(id), &mut line);
            line.push(b' ');
        }
        String::from_utf8(line).unwrap().trim_end().to_owned()
    })
}

type Scan<'a> = dyn FnMut(&[u8], bool, &mut Graph, &mut OnReject) -> usize + 'a;

/// With a generator the pieces are a few lines each; without, there is one.
pub fn scan(text: &[u8], mut rng: Option<&mut Rng>, scan: &mut Scan) -> Scanned {
    let (mut scanned, mut graph, mut done, mut end) = (Scanned::default(), Graph::default(), 0, 0);
    loop {
        let lines = rng.as_mut().map_or(usize::MAX, |rng| rng.usize(1..6));
        end += text[end..].split_inclusive(|&byte| byte == b'\n').take(lines).map(<[u8]>::len).sum::<usize>();
        done += scan(&text[done..end], end == text.len(), &mut graph, &mut |Reject { offset, bytes, reason }| {
            let line = 1 + text[..done + offset].iter().filter(|&&byte| byte == b'\n').count();
            scanned.rejects.push((line, String::from_utf8_lossy(bytes).into(), reason.into()));
            ControlFlow::Continue(())
        });
        scanned.triples.extend(spelled(&graph));
        graph.clear();
        if end == text.len() {
            assert_eq!(done, end);
            return scanned;
        }
    }
}

pub fn generated(syntax: wikimill_synth::Syntax, entities: u64) -> Vec<u8> {
    let mut text = Vec::new();
    wikimill_synth::Generator { syntax, ..wikimill_synth::Generator::new(entities) }.write_to(&mut text).unwrap();
    text
}

/// The triples of the same entities in N-Triples.
pub fn generated_triples(entities: u64) -> BTreeSet<String> {
    let (text, mut graph) = (generated(wikimill_synth::Syntax::NTriples, entities), Graph::default());
    wikimill_dump::ntriples::Scanner::new(false).scan(&text, &mut graph, &mut |line| panic!("{line:?}"));
    spelled(&graph).collect()
}

/// Changes, drops or inserts a few bytes.
pub fn mangled(rng: &mut Rng, text: &[u8]) -> Vec<u8> {
    let mut text = text.to_vec();
    for _ in 0..rng.usize(1..4) {
        let (at, marks) = (rng.usize(..text.len()), b" \n\t.;,:\"'\\<>[]{}()#@^_-a1\xff");
        let inserted = rng.bool().then(|| marks[rng.usize(..marks.len())]);
        text.splice(at..at + rng.usize(..2), inserted);
    }
    text
}
