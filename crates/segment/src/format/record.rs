//! The streams of a page, and the flags that stand for the triples a dump implies.

use wikimill_model::Vocab;

/// Each entity of a page has one slot in each stream, so a reader decompresses only the kinds it needs.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Section {
    Head,
    Labels,
    Descriptions,
    Aliases,
    Claims,
    Statements,
}

pub const SECTIONS: usize = 6;

/// For the three streams of terms, the predicates that a term's bits stand for.
pub const fn term_predicates(section: Section) -> &'static [Vocab] {
    match section {
        Section::Labels => &[Vocab::Label, Vocab::PrefLabel, Vocab::Name],
        Section::Descriptions => &[Vocab::Description],
        _ => &[Vocab::AltLabel],
    }
}

/// A term starts with the difference between its language's code and the previous term's, or with one of these marks.
pub mod language_marks {
    /// The tag follows as text.
    pub const SPELLED: u64 = 0;
    /// The term lacks some of its predicates: a byte of those it has follows, then the language.
    pub const SOME_PREDICATES: u64 = 1;
    pub const FIRST_STEP: u64 = 2;
}

/// The bits of a statement's first byte.
pub mod statement_flags {
    use wikimill_model::Vocab;

    /// The two lowest bits give the rank: 0 for none, or else an index into this list plus one.
    pub const RANKS: [Vocab; 3] = [Vocab::NormalRank, Vocab::PreferredRank, Vocab::DeprecatedRank];
    pub const RANK_MASK: u8 = 3;
    pub const BEST: u8 = 1 << 2;
    pub const TYPED: u8 = 1 << 3;
    pub const FORM_SHIFT: u8 = 4;
    /// Its property and main value are those of one of the entity's claims.
    pub const REPEATS_CLAIM: u8 = 1 << 7;
}

/// Marks an object that is copied from a claim, as `psn:` repeats `wdtn:`. The claim's index follows, relative to the
/// claim after the last one that a statement repeated.
pub const CLAIM_OBJECT: u8 = 0xff;
