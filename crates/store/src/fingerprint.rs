//! An entity's content as hashes that are the same in any store, for comparing two stores.

use std::collections::BTreeMap;
use std::hash::BuildHasher;

use hashbrown::DefaultHashBuilder;
use wikimill_model::{EntityId, Family, Rank, Term, Vocab};
use wikimill_segment::{Dictionary, Result, Statement, TermKind};

use crate::entity::Entity;
use crate::reader::Reader;

/// Bounds memory. Past it, a change may be reported for more aspects than it touches, but never for fewer.
const MAX_PAIRED_STATEMENTS: usize = 50_000;

const TERM_KINDS: [TermKind; 3] = [TermKind::Label, TermKind::Description, TermKind::Alias];

#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
pub struct Snaks {
    pub main: u64,
    /// Qualifiers and references.
    pub rest: u64,
}

/// One piece of an entity. Hashes of pieces are added up, so that their order does not matter.
#[derive(Hash)]
enum Piece<'a> {
    Term { kind: usize, language: &'a str, text: u64 },
    BestValue { property: u32, value: u64 },
    Statement { property: u32, name: u64, snaks: Snaks, rank: Rank },
    Sitelink { host: &'a str, title: &'a str, badges: Vec<EntityId> },
    Other(u64),
}

pub struct Fingerprinter<'a> {
    hasher: &'a DefaultHashBuilder,
    spelling: Vec<u8>,
}

impl<'a> Fingerprinter<'a> {
    pub fn new(hasher: &'a DefaultHashBuilder) -> Self {
        Self { hasher, spelling: Vec::new() }
    }

    /// References and value nodes are named by their content. Unknown values have names that mean nothing.
    #[inline]
    fn pair(&mut self, dictionary: &Dictionary, predicate: Term, object: Term) -> Result<u64> {
        let mut hash = |term: Term| {
            Ok::<_, wikimill_segment::Error>(match term {
                _ if term.is_blank() => 0,
                Term::BetaVocab(vocab) => self.hasher.hash_one(Term::Vocab(vocab)),
                _ => match dictionary.spell(term, &mut self.spelling)? {
                    Term::Iri(iri) if iri.contains("/.well-known/genid/") => 0,
                    spelled => self.hasher.hash_one(spelled),
                },
            })
        };
        let hashes = (hash(predicate)?, hash(object)?);
        Ok(self.hasher.hash_one(hashes))
    }

    fn snaks(&mut self, dictionary: &Dictionary, statement: &Statement) -> Result<Snaks> {
        let mut snaks = Snaks::default();
        for &(predicate, object) in statement.pairs {
            let sum = match (predicate, predicate.vocab(), object) {
                // Normalised values follow from other entities, and change without an edit.
                (Term::Property(Family::Psn | Family::Pqn, _), ..) | (_, Some(Vocab::Rank), _) => continue,
                _ if predicate.is_note() => continue,
                (Term::Property(Family::Ps | Family::Psv, _), ..) => &mut snaks.main,
                (_, Some(Vocab::Type), Term::Property(_, property)) if property == statement.property => {
                    &mut snaks.main
                }
                (_, Some(Vocab::Type), _) if object.vocab().is_some() => continue,
                _ => &mut snaks.rest,
            };
            *sum = sum.wrapping_add(self.pair(dictionary, predicate, object)?);
        }
        Ok(snaks)
    }

    fn pieces(&mut self, reader: &Reader, entity: &Entity, mut visit: impl FnMut(Piece)) -> Result<()> {
        for sitelink in reader.store().sitelinks_of(entity.id())? {
            let sitelink = sitelink?;
            visit(Piece::Sitelink { host: sitelink.host(), title: sitelink.title(), badges: sitelink.badges(reader)? });
        }
        entity.0.each_piece(|entity| self.pieces_in_pages(entity.segment().dictionary(), entity, &mut visit))
    }

    fn pieces_in_pages(
        &mut self,
        dictionary: &Dictionary,
        entity: &wikimill_segment::Entity,
        mut visit: impl FnMut(Piece),
    ) -> Result<()> {
        for (kind, term_kind) in TERM_KINDS.into_iter().enumerate() {
            let each = |language, text| visit(Piece::Term { kind, language, text: self.hasher.hash_one(text) });
            entity.terms(term_kind, |_| true, each)?;
        }
        let mut claims = Vec::new();
        entity.comparable_claims(|predicate, object| claims.push((predicate, object)))?;
        for (predicate, object) in claims {
            if let (Term::Property(Family::Wdt, property), _) | (_, Term::Property(Family::Wdno, property)) =
                (predicate, object)
            {
                visit(Piece::BestValue { property, value: self.pair(dictionary, predicate, object)? });
            }
        }
        entity.statements(None, |statement| {
            let (name, snaks) =
                (self.pair(dictionary, statement.node, Term::Integer(0))?, self.snaks(dictionary, statement)?);
            let rank = statement.stated_rank().unwrap_or(Rank::Normal);
            visit(Piece::Statement { property: statement.property, name, snaks, rank });
            Ok(())
        })?;
        for [subject, predicate, object] in entity.head()? {
            use Vocab::{DateModified, IdentifierCount, Name, PrefLabel, SitelinkCount, StatementCount, Version};
            let is_derived = matches!(predicate, Term::Property(..))
                || matches!(
                    predicate.vocab(),
                    Some(Version | DateModified | StatementCount | SitelinkCount | IdentifierCount | Name | PrefLabel)
                );
            if subject.entity().is_some() && !is_derived {
                visit(Piece::Other(self.pair(dictionary, predicate, object)?));
            }
        }
        Ok(())
    }

    pub fn hash(&mut self, reader: &Reader, entity: &Entity) -> Result<u64> {
        let (hasher, mut sum) = (self.hasher, 0u64);
        self.pieces(reader, entity, |piece| sum = sum.wrapping_add(hasher.hash_one(piece)))?;
        Ok(sum)
    }

    pub fn content(&mut self, reader: &Reader, entity: &Entity) -> Result<Content> {
        let (hasher, mut content) = (self.hasher, Content::default());
        let add = |sum: &mut u64, hash| *sum = sum.wrapping_add(hash);
        self.pieces(reader, entity, |piece| match piece {
            Piece::Term { kind, language, text } => {
                add(content.terms[kind].entry(language.to_ascii_lowercase()).or_default(), text)
            }
            Piece::BestValue { property, value } => {
                add(&mut content.properties.entry(property).or_default().best_values, value);
            }
            Piece::Statement { property, name, snaks, rank } => {
                let property = content.properties.entry(property).or_default();
                add(&mut property.sums.main, hasher.hash_one((name, snaks.main, rank)));
                add(&mut property.sums.rest, hasher.hash_one((name, snaks.rest)));
                content.statements += 1;
                if content.statements <= MAX_PAIRED_STATEMENTS {
                    property.statements.insert(name, (snaks, rank));
                }
            }
            Piece::Sitelink { host, title, badges } => {
                content.sitelinks.entry(host.into()).or_default().insert(title.into(), badges);
            }
            Piece::Other(hash) => add(&mut content.other, hash),
        })?;
        Ok(content)
    }
}

#[derive(Default, PartialEq)]
pub struct PropertyContent {
    pub best_values: u64,
    /// Over all statements, for an entity with too many to pair.
    pub sums: Snaks,
    /// By name, with their rank.
    pub statements: BTreeMap<u64, (Snaks, Rank)>,
}

#[derive(Default)]
pub struct Content {
    /// Labels, descriptions and aliases, by language.
    pub terms: [BTreeMap<String, u64>; 3],
    pub properties: BTreeMap<u32, PropertyContent>,
    /// Host, title and badges. A host has one title, unless the dump caught the item twice.
    pub sitelinks: BTreeMap<String, BTreeMap<String, Vec<EntityId>>>,
    pub other: u64,
    statements: usize,
}

impl Content {
    /// Whether each statement is there by its name. An entity with too many has only sums.
    pub fn has_every_statement(&self) -> bool {
        self.statements <= MAX_PAIRED_STATEMENTS
    }
}
