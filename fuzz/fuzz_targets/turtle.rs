#![no_main]

use wikimill_dump::syntax::Syntax;

wikimill_fuzz::target!(|text| wikimill_fuzz::check_scanner(Syntax::Turtle, text));
