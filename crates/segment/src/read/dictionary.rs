//! Any IRI in the store to its id, and back.

use std::borrow::Cow;

use wikimill_disk::{BlobTable, IoContext, KeyTable, Malformed, PackedArray};
use wikimill_model::{EntityId, Namespaces, StoredId, StoredKind, Term};

use super::Sitelinks;
use crate::format::key::{HASHES_PER_BLOB, blank_key, hash_prefix, keyed_term};
use crate::read::Files;
use crate::{Result, Table};

/// Entities, properties, statements and vocabulary are their own ids. References and value nodes are numbered in the
/// order of their hashes, and other IRIs and blank nodes by an FST each. Articles follow the other IRIs.
pub struct Dictionary {
    namespaces: Namespaces,
    pub(super) references: BlobTable,
    pub(super) values: BlobTable,
    pub(super) iris: KeyTable,
    pub(super) blanks: KeyTable,
    pub(super) sitelinks: Sitelinks,
}

impl Dictionary {
    pub(super) fn open(files: &Files) -> Result<Self> {
        let manifest = &files.manifest;
        Ok(Self {
            namespaces: manifest.namespaces.clone(),
            references: files.blobs(Table::References)?,
            values: files.blobs(Table::Values)?,
            iris: files.keys(Table::Iris)?,
            blanks: files.keys(Table::Blanks)?,
            sitelinks: Sitelinks::open(files)?,
        })
    }

    /// The term that readers return for `iri`. An IRI that is its own id has one whether or not the store uses it.
    pub fn id<'a>(&self, iri: &'a str) -> Result<Option<Term<'a>>> {
        Ok(match self.namespaces.term(iri) {
            term @ (Term::Reference(_) | Term::Value(_)) => self.find(term)?.map(Term::Stored),
            Term::Iri(_) => match self.iris.ordinal(iri.as_bytes())? {
                None => self.sitelinks.find_url(iri)?.map(|title| self.iris.count() + title),
                ordinal => ordinal,
            }
            .map(|ordinal| Term::Stored(StoredId { kind: StoredKind::Iri, ordinal })),
            inline => Some(inline),
        })
    }

    /// The id by which the `nodes` table knows `term` as a subject.
    pub fn find(&self, term: Term<'_>) -> Result<Option<StoredId>> {
        let (kind, ordinal) = match term {
            Term::Stored(id) => return Ok(Some(id)),
            Term::Reference(hash) => (StoredKind::Reference, find_hash(&self.references, &hash)?),
            Term::Value(hash) => (StoredKind::Value, find_hash(&self.values, &hash)?),
            Term::Blank(input, label) => (StoredKind::Blank, self.blanks.ordinal(blank_key(input, label).as_bytes())?),
            _ => {
                let mut iri = Vec::new();
                let is_iri = self.namespaces.write_iri(term, &mut iri);
                (StoredKind::Iri, if is_iri { self.iris.ordinal(&iri)? } else { None })
            }
        };
        Ok(ordinal.map(|ordinal| StoredId { kind, ordinal }))
    }

    /// `term` with a stored id replaced by what it stands for, whose text goes in `buffer`.
    #[inline]
    pub fn spell<'a>(&'a self, term: Term<'a>, buffer: &'a mut Vec<u8>) -> Result<Term<'a>> {
        if let Term::Stored(id) = term { self.spell_stored(id, buffer) } else { Ok(term) }
    }

    fn spell_stored<'a>(&'a self, StoredId { kind, ordinal }: StoredId, buffer: &'a mut Vec<u8>) -> Result<Term<'a>> {
        buffer.clear();
        let (key, path): (&[u8], _) = match kind {
            StoredKind::Reference => (hash_at(&self.references, ordinal, 20)?, self.references.path()),
            StoredKind::Value => (hash_at(&self.values, ordinal, 16)?, self.values.path()),
            StoredKind::Iri if ordinal >= self.iris.count() => {
                self.sitelinks.sitelink(ordinal - self.iris.count())?.write_url(buffer);
                (buffer, self.iris.blobs().path())
            }
            StoredKind::Iri | StoredKind::Blank => {
                let table = if kind == StoredKind::Iri { &self.iris } else { &self.blanks };
                table.key_into(ordinal, buffer)?;
                (buffer, table.blobs().path())
            }
        };
        Ok(keyed_term(kind, key).at(path)?)
    }

    /// The IRI of `term`, unless it is a literal or a blank node.
    pub fn iri<'a>(&self, term: Term<'a>) -> Result<Option<Cow<'a, str>>> {
        if let Term::Iri(iri) = term {
            return Ok(Some(iri.into()));
        }
        let (mut buffer, mut iri) = (Vec::new(), Vec::new());
        let is_iri = self.namespaces.write_iri(self.spell(term, &mut buffer)?, &mut iri);
        Ok(String::from_utf8(iri).ok().filter(|_| is_iri).map(Cow::Owned))
    }
}

#[inline]
fn hash_at(table: &BlobTable, ordinal: u64, width: u64) -> Result<&[u8]> {
    let start = ordinal % HASHES_PER_BLOB * width;
    Ok(table.get_part(ordinal / HASHES_PER_BLOB, start..start + width)?)
}

fn find_hash<const N: usize>(table: &BlobTable, hash: &[u8; N]) -> Result<Option<u64>> {
    // Made-up hashes can share their first eight bytes across several blobs.
    let prefix = hash_prefix(hash);
    let Some(last) = table.floor(prefix)? else { return Ok(None) };
    for blob in table.lower_bound(prefix)?.saturating_sub(1)..=last {
        if let Ok(index) = table.get(blob)?.as_chunks().0.binary_search(hash) {
            return Ok(Some(blob * HASHES_PER_BLOB + index as u64));
        }
    }
    Ok(None)
}

#[inline]
pub(super) fn entity_at(column: &PackedArray, index: u64) -> Result<EntityId> {
    Ok(EntityId::from_bits(column.get(index)?).ok_or(Malformed).at(column.blobs().path())?)
}
