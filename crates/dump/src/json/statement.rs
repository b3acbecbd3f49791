//! Statements, with their truthy triples, qualifiers and references.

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
        Ok(ParsedSnak { property: property_id(property).ok_or("no valid property")?, snak })
    };
    (parsed(), datatype.text() == Some("external-id"))
}

impl<'j> Mapper<'_, 'j> {
    pub(super) fn statements(&mut self, owner: EntityId, claims: Json<'j>) -> Counts {
        let (mut counts, mut name) = (Counts::default(), String::with_capacity(64));
        for (key, group) in self.members(claims, "the list of statements") {
            let group = self.members(group, "a list of statements").map(|(_, statement)| statement);
            let best = Rank::best(group.clone().filter_map(|statement| rank_of(statement.get("rank"))));
            for statement in group {
                counts.statements += 1;
                let id = statement.get("id").text();
                write_local_name(id, owner, counts.statements, &mut name);
                match self.statement(owner, key, statement, &name, best) {
                    Ok(is_identifier) => counts.identifiers += u64::from(is_identifier),
                    Err(reason) => self.reject(statement, "a statement", reason),
                }
            }
        }
        counts
    }

    /// Maps one statement. Returns whether it is an external identifier.
    fn statement(
        &mut self,
        owner: EntityId,
        key: &str,
        json: Json<'j>,
        name: &str,
        best: Option<Rank>,
    ) -> Result<bool, Reason> {
        let [main, rank, qualifiers, references] = json.pick(["mainsnak", "rank", "qualifiers", "references"]);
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
        if !self.graph.admits(entity, claim)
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
        if let Some(snak) = &snak {
            self.snak(SnakTarget { subject, simple: Family::Ps, full: Some(Family::Psv), name }, snak);
        }
        self.snaks(SnakTarget { subject, simple: Family::Pq, full: Some(Family::Pqv), name }, qualifiers);
        if self.graph.admits(subject, TermId::vocab(WasDerivedFrom)) {
            self.members(references, "a list of references").for_each(|(_, json)| self.reference(subject, json));
        }
        Ok(is_identifier)
    }

    fn reference(&mut self, statement: TermId, json: Json<'j>) {
        if !json.is_object() {
            return self.reject(json, "a reference", "the wrong JSON type");
        }
        let [hash, snaks] = json.pick(["hash", "snaks"]);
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
        if let Term::Reference([_, _, _, _, hash @ ..]) = term
            && self.cache.is_new(&hash)
        {
            self.add(subject, Type, Reference);
            self.snaks(SnakTarget { subject, simple: Family::Pr, full: Some(Family::Prv), name }, snaks);
        }
    }

    #[inline]
    fn snaks(&mut self, target: SnakTarget, groups: Json<'j>) {
        for (_, group) in self.members(groups, "a list of snaks") {
            for (_, json) in self.members(group, "a list of snaks") {
                match parse_snak(json).0 {
                    Ok(snak) => self.snak(target, &snak),
                    Err(reason) => {
                        self.reject(json, &format!("a snak of {}, a statement or reference", target.name), reason)
                    }
                }
            }
        }
    }

    fn snak(&mut self, target: SnakTarget, ParsedSnak { property, snak }: &ParsedSnak) {
        let predicate = |family| TermId::property(family, property.number());
        let object = match snak {
            Snak::None => return self.add_id(target.subject, Type, predicate(Family::Wdno)),
            _ if !self.graph.admits(target.subject, predicate(target.simple)) => return,
            Snak::Unknown => {
                let label =
                    self.cache.names.unknown_value(target.name, target.simple, *property, self.graph.namespaces());
                self.graph.blank(&label)
            }
            Snak::Value(value) => self.simple_value(value),
        };
        self.graph.push_admitted(target.subject, predicate(target.simple), object);
        if let (Snak::Value(value), Some(full)) = (snak, target.full) {
            self.value_node(target.subject, predicate(full), value, object);
        }
    }
}

/// Writes a statement's id as RDF has it, with `-` for `$`. A statement without an id is named after its position.
fn write_local_name(id: Option<&str>, owner: EntityId, position: u64, name: &mut String) {
    name.clear();
    let is_kept = |byte: u8| byte.is_ascii_alphanumeric() | (byte == b'_') | (byte == b'-');
    match id.map(|id| (id, id.split_once('$'))) {
        // A fold without an early exit is vectorised.
        Some((id, Some((owner, uuid))))
            if id.bytes().fold(0u32, |others, byte| others + u32::from(!is_kept(byte))) == 1 =>
        {
            name.extend([owner, "-", uuid]);
        }
        Some((id, _)) => name.extend(id.bytes().map(|byte| if is_kept(byte) { char::from(byte) } else { '-' })),
        None => name.push_str(&format!("{owner}-unnamed-{position}")),
    }
}
