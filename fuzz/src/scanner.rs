//! The check for each syntax of dumps.

use std::ops::ControlFlow;

use wikimill_dump::syntax::{Context, Scanner, Syntax};
use wikimill_model::Graph;

/// The triples of `text` as N-Triples, and how many parts of it were rejected.
fn scan(syntax: Syntax, strict: bool, text: &[u8]) -> (Vec<u8>, usize) {
    let (mut scanner, mut graph, mut rejects) = (Scanner::new(syntax, strict), Graph::default(), 0);
    scanner.start(Context::new(Some("http://example.org/")), 0);
    let scanned = scanner.scan(text, true, &mut graph, &mut |_, _| {
        rejects += 1;
        ControlFlow::Continue(())
    });
    assert_eq!(scanned.bytes, text.len());
    let mut lines = Vec::new();
    for triple in graph.triples() {
        for id in [triple.subject, triple.predicate, triple.object] {
            graph.namespaces().write_ntriples(graph.term(id), &mut lines);
            lines.push(b' ');
        }
        lines.extend(b".\n");
    }
    (lines, rejects)
}

/// Whatever a scanner accepts can be exported and read again, and what strict mode accepts means the same without it.
pub fn check_scanner(syntax: Syntax, text: &[u8]) {
    let (lines, _) = scan(syntax, false, text);
    let (again, rejects) = scan(Syntax::NTriples, false, &lines);
    assert_eq!(rejects, 0, "{}", String::from_utf8_lossy(&lines));
    // Exporting may rename a blank node, to keep those of several inputs apart.
    assert!(again == lines || lines.windows(6).any(|window| window == b"_:file"));
    if let (strict_lines, 0) = scan(syntax, true, text) {
        assert!(strict_lines == lines);
    }
}
