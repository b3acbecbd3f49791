//! An entity's content as hashes that are the same in any store, for comparing two stores.

use std::hash::{BuildHasher, Hash, Hasher};

use hashbrown::DefaultHashBuilder;
use wikimill_model::{EntityId, Family, Rank, Term, Vocab};
use wikimill_segment::{Dictionary, Result, Statement, TermKind};

use crate::content::{Content, LanguageTag, LinkContent, Snaks, StatementContent};
use crate::entity::Entity;
use crate::reader::Reader;

const TERM_KINDS: [TermKind; 3] = [TermKind::Label, TermKind::Description, TermKind::Alias];

/// One piece of an entity. Hashes of pieces are added up, so that their order does not matter.
#[derive(Hash)]
enum Piece<'a> {
    Term { kind: usize, language: &'a str, text: u64 },
    BestValue { property: u32, value: u64 },
    Statement(StatementContent),
    Sitelink { host: &'a str, title: &'a str, badges: Vec<EntityId> },
    Other(u64),
}

pub struct Fingerprinter<'a> {
    hasher: &'a DefaultHashBuilder,
    spelling: Vec<u8>,
    /// Its lists have grown to the size that entities need.
    draft: Content,
}

impl<'a> Fingerprinter<'a> {
    pub fn new(hasher: &'a DefaultHashBuilder) -> Self {
        Self { hasher, spelling: Vec::new(), draft: Content::default() }
    }

    /// References and value nodes are named by their content. Unknown values have names that mean nothing.
    #[inline]
    fn pair(&mut self, dictionary: &Dictionary, predicate: Term, object: Term) -> Result<u64> {
        let mut hasher = self.hasher.build_hasher();
        for term in [predicate, object] {
            match term {
                _ if term.is_blank() => Term::Blank(0, ""),
                Term::BetaVocab(vocab) => Term::Vocab(vocab),
                _ => match dictionary.spell(term, &mut self.spelling)? {
                    Term::Iri(iri) if iri.contains("/.well-known/genid/") => Term::Blank(0, ""),
                    spelled => spelled,
                },
            }
            .hash(&mut hasher);
        }
        Ok(hasher.finish())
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
            visit(Piece::Statement(StatementContent { property: statement.property, name, snaks, rank }));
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
        let (hasher, mut draft) = (self.hasher, std::mem::take(&mut self.draft));
        self.pieces(reader, entity, |piece| match piece {
            Piece::Term { kind, language, text } => draft.add_term(kind, LanguageTag::new(language), text),
            Piece::BestValue { property, value } => draft.add_best_value(property, value),
            Piece::Statement(statement) => {
                let StatementContent { name, snaks, rank, .. } = statement;
                let (main, rest) = (hasher.hash_one((name, snaks.main, rank)), hasher.hash_one((name, snaks.rest)));
                draft.add_statement(statement, Snaks { main, rest });
            }
            Piece::Sitelink { host, title, badges } => {
                draft.sitelinks.push(LinkContent { host: host.into(), title: title.into(), badges });
            }
            Piece::Other(hash) => draft.other = draft.other.wrapping_add(hash),
        })?;
        let content = draft.finish();
        self.draft = draft;
        Ok(content)
    }
}
