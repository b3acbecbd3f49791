//! Statements, with their truthy triples, qualifiers and references.

use hashbrown::{HashMap, HashSet};
use wikimill_model::Vocab::*;
use wikimill_model::{EntityId, EntityKind, Family, Kind, Rank, Term, TermId};

use super::entity::{Counts, Mapper};
use super::names::reference_hash;
use super::tape::Json;
use super::value::{Value, entity_id};
use crate::lexical::Reason;

/// The subject and predicates of a snak's triples. They differ for truthy values, main snaks, qualifiers and
/// references.
#[derive(Clone, Copy)]
struct SnakTarget<'a> {
    subject: TermId,
    simple: Family,
    /// The predicate that leads to a value node, where there is one.
    full: Option<Family>,
    /// The local name of the statement or reference, from which unknown values get their labels.
    name: &'a str,
}

enum Snak<'j> {
    Value(Value<'j>),
    Unknown,
    None,
}

struct ParsedSnak<'j> {
    property: EntityId,
    snak: Snak<'j>,
    json: Json<'j>,
    datatype: Option<&'j str>,
}

fn property_id(json: Json) -> Option<EntityId> {
    entity_id(json).filter(|id| id.kind() == EntityKind::Property)
}

/// A statement without a rank is a normal one.
#[inline]
fn rank_of(rank: Json<'_>) -> Option<Rank> {
    if rank.exists() { Rank::from_name(rank.text()?) } else { Some(Rank::Normal) }
}

/// Parses a snak, and also returns whether its property is an external identifier.
#[inline]
fn parse_snak(json: Json<'_>) -> (Result<ParsedSnak<'_>, Reason>, bool) {
    let [kind, property, datatype, value] = json.pick(["snaktype", "property", "datatype", "datavalue"]);
    let parsed = || {
        let snak = match kind.text() {
            Some("value") => Snak::Value(Value::parse(value, datatype.text())?),
            Some("somevalue") => Snak::Unknown,
            Some("novalue") => Snak::None,
            _ => return Err("no valid snaktype"),
        };
        Ok(ParsedSnak {
            property: property_id(property).ok_or("no valid property")?,
            snak,
            json,
            datatype: datatype.text(),
        })
    };
    (parsed(), datatype.text() == Some("external-id"))
}

impl<'j> Mapper<'_, 'j> {
    pub(super) fn statements(&mut self, owner: EntityId, claims: Json<'j>) -> Counts {
        let (mut counts, mut name) = (Counts::default(), String::with_capacity(64));
        for (key, group) in self.members(claims, "the list of statements") {
            let group = self.members(group, "a list of statements").map(|(_, statement)| statement);
            let best = Rank::best(group.clone().filter_map(|statement| rank_of(statement.get("rank"))));
            let wants_only_dates = self.graph.filter().is_some_and(|filter| {
                filter.undated_statements_of.is_some()
                    && EntityId::parse(key.as_bytes()).is_some_and(|id| filter.wants_only_dates_of(id.number()))
            });
            let is_wanted = !wants_only_dates
                || group
                    .clone()
                    .any(|statement| statement.get("mainsnak").get("datavalue").get("value").get("time").exists());
            for statement in group {
                counts.statements += 1;
                let id = statement.get("id").text();
                let is_exact = write_local_name(id, owner, counts.statements, &mut name);
                match self.statement(owner, key, statement, (&name, id.filter(|_| !is_exact)), (best, is_wanted)) {
                    Ok(is_identifier) => counts.identifiers += u64::from(is_identifier),
                    Err(reason) => self.reject(statement, "a statement", reason),
                }
            }
        }
        counts
    }

    /// Maps one statement. Returns whether it is an external identifier. `odd_id` is an id that `name` does not give back.
    /// Unless it `is_wanted`, it gives only a claim.
    fn statement(
        &mut self,
        owner: EntityId,
        key: &str,
        json: Json<'j>,
        (name, odd_id): (&str, Option<&str>),
        (best, is_wanted): (Option<Rank>, bool),
    ) -> Result<bool, Reason> {
        let [main, rank, qualifiers, order, references] =
            json.pick(["mainsnak", "rank", "qualifiers", "qualifiers-order", "references"]);
        let rank = rank_of(rank).ok_or("an unknown rank")?;
        let (is_best, rank) = (Some(rank) == best, [DeprecatedRank, NormalRank, PreferredRank][rank as usize]);
        let (snak, is_identifier) = parse_snak(main);
        let property = match &snak {
            Ok(snak) => snak.property,
            Err(_) if !main.is_object() => return Err("no main snak"),
            Err(reason) => property_id(main.get("property")).or(EntityId::parse(key.as_bytes())).ok_or(*reason)?,
        };
        let snak =
            snak.map_err(|reason| self.reject(main, &format!("the main snak of {name}, a statement"), reason)).ok();

        let entity = TermId::entity(owner);
        if let (Some(snak), true) = (&snak, is_best) {
            self.snak(SnakTarget { subject: entity, simple: Family::Wdt, full: None, name }, snak);
        }
        let claim = TermId::property(Family::P, property.number());
        if !(self.graph.admits(entity, claim) && is_wanted)
            && self.graph.filter().is_some_and(|filter| !filter.kinds.contains(Kind::References))
        {
            return Ok(is_identifier);
        }
        let subject = match Term::statement(name) {
            Some(term) => self.graph.intern(term),
            None => self.graph.iri(&format!("{}entity/statement/{name}", self.graph.namespaces().base)),
        };
        self.graph.push(entity, claim, subject);
        self.add(subject, Type, Statement);
        if is_best {
            self.add(subject, Type, BestRank);
        }
        self.add(subject, Rank, rank);
        if let Some(id) = odd_id {
            self.graph.note(subject, ExactId, Term::Text(id));
        }
        if let Some(snak) = &snak
            && self.snak(SnakTarget { subject, simple: Family::Ps, full: Some(Family::Psv), name }, snak).is_some()
        {
            self.note_value(subject, snak, 0);
        }
        self.snaks(SnakTarget { subject, simple: Family::Pq, full: Some(Family::Pqv), name }, qualifiers, order);
        if self.graph.admits(subject, TermId::vocab(WasDerivedFrom)) {
            self.cache.references.clear();
            self.members(references, "a list of references").for_each(|(_, json)| self.reference(subject, json));
        }
        Ok(is_identifier)
    }

    fn reference(&mut self, statement: TermId, json: Json<'j>) {
        if !json.is_object() {
            return self.reject(json, "a reference", "the wrong JSON type");
        }
        let [hash, snaks, order] = json.pick(["hash", "snaks", "snaks-order"]);
        let stand_in;
        let (name, term) = match hash.text().and_then(|name| Some((name, Term::reference(name)?))) {
            Some(named) => named,
            None => {
                stand_in = reference_hash(snaks);
                (&*stand_in, Term::reference(&stand_in).expect("SHA-1 gives 40 hex digits"))
            }
        };
        let subject = self.graph.intern(term);
        self.add_id(statement, WasDerivedFrom, subject);
        self.note_reference(statement, subject, snaks, order);
        if let Term::Reference([_, _, _, _, hash @ ..]) = term
            && self.cache.is_new(&hash)
        {
            let start = self.graph.triples().len();
            self.add(subject, Type, Reference);
            self.snaks(SnakTarget { subject, simple: Family::Pr, full: Some(Family::Prv), name }, snaks, order);
            // Linking keeps the order of a node's triples only if no other's come between them.
            self.graph.bring_together(start, subject);
        }
    }

    #[inline]
    fn snaks(&mut self, target: SnakTarget, groups: Json<'j>, order: Json<'j>) {
        in_order(self.members(groups, "a list of snaks"), order, |_, group| {
            let (mut snaks, mut distinct) = (self.members(group, "a list of snaks").peekable(), None);
            while let Some((_, json)) = snaks.next() {
                let snak = match parse_snak(json).0 {
                    Ok(snak) => snak,
                    Err(reason) => {
                        self.reject(json, &format!("a snak of {}, a statement or reference", target.name), reason);
                        continue;
                    }
                };
                let Some(object) = self.snak(target, &snak) else { continue };
                if distinct.is_none() && snaks.peek().is_none() {
                    self.note_value(target.subject, &snak, 1);
                } else if let distinct = distinct.get_or_insert_with(HashSet::new)
                    && distinct.insert(object)
                {
                    self.note_value(target.subject, &snak, distinct.len());
                }
            }
        });
    }

    /// Returns what tells the snak from others of its property, unless the filter drops it.
    fn snak(&mut self, target: SnakTarget, parsed: &ParsedSnak) -> Option<TermId> {
        let ParsedSnak { property, snak, datatype, .. } = parsed;
        let predicate = |family| TermId::property(family, property.number());
        self.note_datatype(*property, *datatype);
        let object = match snak {
            Snak::None => {
                self.add_id(target.subject, Type, predicate(Family::Wdno));
                return Some(predicate(Family::Wdno));
            }
            _ if !self.graph.admits(target.subject, predicate(target.simple)) => return None,
            Snak::Unknown => {
                let label =
                    self.cache.names.unknown_value(target.name, target.simple, *property, self.graph.namespaces());
                self.graph.blank(&label)
            }
            Snak::Value(value) => self.simple_value(value),
        };
        self.graph.push_admitted(target.subject, predicate(target.simple), object);
        match (snak, target.full) {
            (Snak::Value(value), Some(full)) => self.value_node(target.subject, predicate(full), value, object),
            _ => None,
        }
        .or(Some(object))
    }

    #[inline]
    fn note_value(&mut self, subject: TermId, snak: &ParsedSnak, place: usize) {
        if let Snak::Value(value) = &snak.snak {
            self.note_exact_value(subject, (snak.property, place), value, snak.json);
        }
    }
}

/// Visits the members of an object in the `order` that lists their keys, and then any that it leaves out.
#[inline]
pub(super) fn in_order<'j>(
    members: impl Iterator<Item = (&'j str, Json<'j>)> + Clone,
    order: Json<'j>,
    mut visit: impl FnMut(&'j str, Json<'j>),
) {
    if members.clone().zip(order.values()).all(|((key, _), listed)| listed.text() == Some(key)) {
        return members.for_each(|(key, member)| visit(key, member));
    }
    let places = HashMap::<_, _>::from_iter(order.values().filter_map(Json::text).zip(0..));
    let mut members = Vec::from_iter(members);
    members.sort_by_key(|member| places.get(member.0).copied().unwrap_or(usize::MAX));
    members.into_iter().for_each(|(key, member)| visit(key, member));
}

/// Writes a statement's id as RDF has it, with `-` for `$`. A statement without an id is named after its position.
///
/// Returns whether the id follows from the name.
fn write_local_name<'a>(id: Option<&'a str>, owner: EntityId, position: u64, name: &mut String) -> bool {
    name.clear();
    let is_kept = |byte: u8| byte.is_ascii_alphanumeric() | (byte == b'_') | (byte == b'-');
    let halves = |id: &'a str| {
        let (owner, rest) = id.split_at(id.bytes().position(|byte| !is_kept(byte))?);
        Some((owner, rest.strip_prefix('$')?))
    };
    match id.map(|id| (id, halves(id))) {
        // A fold without an early exit is vectorised.
        Some((_, Some((owner, uuid)))) if uuid.bytes().fold(true, |all, byte| all & is_kept(byte)) => {
            name.extend([owner, "-", uuid]);
            // A name such as `L1-F2-x` has two readings.
            return uuid.len() == 36 && EntityId::parse_ignoring_case(owner.as_bytes()).is_some();
        }
        Some((id, _)) => name.extend(id.bytes().map(|byte| if is_kept(byte) { char::from(byte) } else { '-' })),
        None => name.push_str(&format!("{owner}-unnamed-{position}")),
    }
    false
}
