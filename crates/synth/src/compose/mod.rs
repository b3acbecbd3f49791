//! Invents the entity on a page.

mod classes;
mod flaws;
mod lexemes;
mod recipes;
mod statements;
mod terms;
mod values;

use crate::Profile;
use crate::entity::{Entity, Guid, Id, Page, Text};
use crate::random::Random;
use crate::world::World;
use crate::world::layout::Content;
use statements::Source;
use terms::Name;

struct Composer<'a> {
    world: &'a World,
    entity: &'a mut Entity,
    random: Random,
    page: u32,
    name: Name,
    /// The country that the entity's descriptions and statements refer to.
    country: u32,
    year: i32,
    /// From 0 for nearly every entity to 1 for the largest.
    fame: f64,
    /// The latest statement's id. Its successor was probably added by the same tool, in the same style.
    guid: Guid,
    /// The source that new statements cite, and the probability that they do.
    source: (Source, f64),
    /// The position of each reference made so far, by source.
    cited: [Option<usize>; Source::COUNT],
}

/// The header of a page, or of the redirect that follows it.
pub fn page(world: &World, number: u32, id: Id) -> Page {
    let mut random = Random::keyed(!world.seed, id.number().into());
    let age = random.below(2000).min(random.below(2000));
    Page {
        id,
        number: number + 1,
        // Revisions are numbered in time order across the wiki.
        revision: 2_290_000_000 - age * 700_000 - random.below(700_000),
        modified: values::days_before_dump(age),
        second_of_day: random.below(86_400),
    }
}

/// Replaces `entity` with the content of a page.
pub fn entity(world: &World, page: u32, entity: &mut Entity) {
    entity.clear();
    let mut random = Random::keyed(world.seed, page.into());
    let mut composer = Composer {
        world,
        entity,
        page,
        name: Name::default(),
        country: random.favour(&world.layout.countries),
        year: 2024 - random.count(16.0).min(200) as i32,
        fame: 0.0,
        guid: statements::guid(&mut random, None),
        source: (Source::Wikipedia, 0.0),
        cited: [None; Source::COUNT],
        random,
    };
    match world.layout.content(page) {
        Content::Known(item) => composer.known_item(item),
        Content::Property(number) => composer.property(number),
        Content::Invented { ordinal } if world.profile == Profile::Sitelinks => composer.lean_item(ordinal),
        Content::Invented { ordinal } => composer.invented_item(ordinal),
        Content::Lexeme { index } => composer.lexeme(index),
    }
}

impl Composer<'_> {
    /// Whatever `write` appends to the entity's text.
    fn text(&mut self, write: impl FnOnce(&mut Self)) -> Text {
        let start = self.entity.text.len();
        write(self);
        Text { start, end: self.entity.text.len() }
    }

    fn put(&mut self, text: &str) {
        self.entity.text.push_str(text);
    }

    fn put_number(&mut self, number: impl itoa::Integer) {
        self.put(itoa::Buffer::new().format(number));
    }

    fn put_again(&mut self, text: Text) {
        self.entity.text.extend_from_within(text.start..text.end);
    }
}
