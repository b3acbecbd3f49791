//! One entity, read a kind of data at a time.

use wikimill_model::value::DataValue;
use wikimill_model::{Arena, EntityId, Rank, Span, Term, Vocab};
use wikimill_segment::{Detail, Reader, Result, Snak, Standing, TermKind};

/// Each method decompresses only what it reads. Values come in no promised order.
pub struct Entity<'r, 's>(pub(crate) wikimill_segment::Entity<'r, 's>);

/// Keeps the texts of the values that are decoded with it.
pub struct Decoder<'a> {
    pub text: &'a mut Arena,
}

impl Decoder<'_> {
    #[inline]
    fn of<'a, 's>(&'a mut self, reader: &'a Reader<'s>) -> wikimill_segment::Decoder<'a, 's> {
        wikimill_segment::Decoder::new(reader, self.text)
    }
}

/// What a lexeme, a form or a sense has in place of terms. Texts follow their languages, and ids ascend.
#[derive(Default)]
pub struct Lexical<'a> {
    pub lemmas: Vec<(&'a str, &'a str)>,
    pub representations: Vec<(&'a str, &'a str)>,
    pub glosses: Vec<(&'a str, &'a str)>,
    pub language: Option<EntityId>,
    pub category: Option<EntityId>,
    pub grammatical_features: Vec<EntityId>,
    pub forms: Vec<EntityId>,
    pub senses: Vec<EntityId>,
}

impl<'s> Entity<'_, 's> {
    pub fn id(&self) -> EntityId {
        self.0.id()
    }

    pub fn revision(&self) -> Result<Option<u64>> {
        self.0.revision()
    }

    fn objects(&self, predicate: Vocab) -> Result<impl Iterator<Item = Term<'_>>> {
        Ok(self
            .0
            .head()?
            .into_iter()
            .filter(move |triple| triple[1].vocab() == Some(predicate))
            .map(|triple| triple[2]))
    }

    /// The time of its last edit.
    pub fn modified(&self) -> Result<Option<String>> {
        Ok(self.0.modified()?.and_then(Term::lexical).map(String::from))
    }

    /// A property's datatype as Wikibase's ontology calls it, such as `WikibaseItem` or `ExternalId`.
    pub fn datatype(&self) -> Result<Option<String>> {
        self.0.datatype()
    }

    /// Visits language and text of the terms whose language is `wanted`.
    #[inline]
    pub fn terms<'a>(
        &'a self,
        kind: TermKind,
        wanted: impl FnMut(&str) -> bool,
        visit: impl FnMut(&'a str, &'a str),
    ) -> Result<()> {
        self.0.terms(kind, wanted, visit)
    }

    pub fn lexical(&self) -> Result<Lexical<'_>> {
        let texts = |predicate| -> Result<_> {
            let tagged = |term| if let Term::Tagged(text, tag) = term { Some((tag, text)) } else { None };
            Ok(self.objects(predicate)?.filter_map(tagged).collect())
        };
        let ids = |predicate| -> Result<Vec<EntityId>> {
            let ids = self.objects(predicate)?.filter_map(Term::entity).map(|id| self.0.reader().resolve(id));
            let mut ids = ids.collect::<Result<Vec<_>>>()?;
            ids.sort_unstable();
            Ok(ids)
        };
        Ok(Lexical {
            lemmas: texts(Vocab::Lemma)?,
            representations: texts(Vocab::Representation)?,
            glosses: texts(Vocab::Definition)?,
            language: ids(Vocab::Language)?.first().copied(),
            category: ids(Vocab::LexicalCategory)?.first().copied(),
            grammatical_features: ids(Vocab::GrammaticalFeature)?,
            forms: ids(Vocab::LexicalForm)?,
            senses: ids(Vocab::HasSense)?,
        })
    }

    /// Stops at the visitor's first error. A property that gets no visit may still have [`Self::best_values`].
    pub fn statements(&self, mut visit: impl FnMut(Statement<'_, 's>) -> Result<()>) -> Result<()> {
        self.0.ranked_statements(None, |statement, standing| visit(Statement(statement, standing, self.0.reader())))
    }

    /// The best values of the `wanted` properties, which are all that a truthy dump has of statements.
    pub fn best_values(&self, wanted: impl Fn(u32) -> bool, decoder: &mut Decoder<'_>) -> Result<Vec<Snak>> {
        let mut snaks = Vec::new();
        self.best_values_into(wanted, decoder, &mut snaks).map(|()| snaks)
    }

    /// Replaces the content of `snaks` by the [best values](Self::best_values), in order of property.
    #[inline]
    pub fn best_values_into(
        &self,
        wanted: impl Fn(u32) -> bool,
        decoder: &mut Decoder<'_>,
        snaks: &mut Vec<Snak>,
    ) -> Result<()> {
        self.0.best_values(wanted, &mut decoder.of(self.0.reader()), snaks)
    }
}

#[derive(Clone, Copy)]
pub struct Statement<'a, 's>(&'a wikimill_segment::Statement<'a, 'a>, Standing, &'a Reader<'s>);

impl Statement<'_, '_> {
    pub fn property(self) -> u32 {
        self.0.property
    }

    pub fn rank(self) -> Rank {
        self.1.rank
    }

    /// No statement of the same entity and property outranks it, and it is not deprecated.
    pub fn is_best(self) -> bool {
        self.1.is_best
    }

    /// As Wikibase's JSON spells it, with a `$` after the entity.
    pub fn id(self) -> Option<String> {
        self.0.id()
    }

    pub fn value(self, decoder: &mut Decoder<'_>) -> Result<DataValue<Span>> {
        self.0.main_value(&mut decoder.of(self.2), Detail::Full)
    }

    pub fn qualifiers(self, decoder: &mut Decoder<'_>) -> Result<Vec<Snak>> {
        self.0.qualifiers(&mut decoder.of(self.2))
    }

    pub fn references(self, decoder: &mut Decoder<'_>) -> Result<Vec<Vec<Snak>>> {
        self.0.references(&mut decoder.of(self.2))
    }
}
