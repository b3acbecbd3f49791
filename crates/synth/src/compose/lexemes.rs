//! Lexemes, with their forms and senses.

use super::Composer;
use super::statements::Source;
use crate::entity::{Grammar, Id, Part, Term, Text, Value};
use crate::world::items::{GRAMMATICAL_FEATURES, LEXEME_LANGUAGES, LEXICAL_CATEGORIES};
use crate::world::kinds::Kind;
use crate::world::languages::Language;
use crate::world::layout::lexeme_number;
use crate::world::words::Word;

impl Composer<'_> {
    pub fn lexeme(&mut self, index: u32) {
        let (world, number) = (self.world, lexeme_number(index));
        let (code, item) = self.random.favour(&LEXEME_LANGUAGES);
        // A profile may lack the language.
        let language = world.languages.all.iter().find(|known| known.code == code).unwrap_or(&world.languages.all[0]);
        let lemma =
            self.text(|this| world.words.write(Word::unique(this.page), language.script, &mut this.entity.text));
        self.entity.labels.push(Term { language: language.code, text: lemma });
        self.entity.grammar = Grammar { language: item, category: self.random.favour(&LEXICAL_CATEGORIES) };
        self.source = (Source::Web, 0.1);
        self.maybe(0.7, 5275, |this| this.serial("", 5275));
        self.maybe(0.2, 5191, Self::any_lexeme);
        for form in 1..=1 + self.random.heavy_count(10.0) {
            self.part(Id::Form(number, form), |this| this.form(language, lemma));
        }
        for sense in 1..=self.random.count(0.6) {
            self.part(Id::Sense(number, sense), Self::sense);
        }
        // Only items are old enough to have ids in lower case.
        self.entity.statements.iter_mut().for_each(|statement| statement.guid.lower_case_entity = false);
    }

    pub fn any_lexeme(&mut self) -> Value {
        Value::Lexeme(lexeme_number(self.random.below(self.world.layout.lexemes)))
    }

    /// Adds a form or sense, which owns the terms, features and statements that `fill` adds.
    fn part(&mut self, id: Id, fill: impl FnOnce(&mut Self)) {
        let ends =
            |this: &Self| (this.entity.part_terms.len(), this.entity.features.len(), this.entity.statements.len());
        let start = ends(self);
        fill(self);
        let end = ends(self);
        self.entity.parts.push(Part {
            id,
            terms: start.0..end.0,
            features: start.1..end.1,
            statements: start.2..end.2,
        });
    }

    fn form(&mut self, language: &Language, lemma: Text) {
        let text = self.text(|this| {
            this.put_again(lemma);
            this.put_word(20, language.script);
        });
        self.entity.part_terms.push(Term { language: language.code, text });
        for choices in GRAMMATICAL_FEATURES {
            self.entity.features.push(self.random.pick(choices));
        }
        self.maybe(0.03, 443, Self::file_name);
    }

    fn sense(&mut self) {
        for language in self.world.languages.all.iter().take(1 + self.random.count(0.7) as usize) {
            let text = self.text(|this| {
                this.put_word(50_000, language.script);
                this.put(" ");
                this.put_word(50_000, language.script);
            });
            self.entity.part_terms.push(Term { language: language.code, text });
        }
        self.maybe(0.4, 5137, |this| this.any(Kind::Other));
    }
}
