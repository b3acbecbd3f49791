//! Answers a batch read from the row pages, visiting the entities in storage order.

use roaring::RoaringBitmap;
use wikimill_model::value::{DataValue, Date};
use wikimill_model::{EntityId, Family, Rank, Span, Term};

use super::{
    ALL_LANGUAGES, Access, Decoder, Detail, Facts, MAX_VALUES, Period, Projection, RankScope, SitelinkPart, Standing,
    StatementsWanted, Wanted, is_too_much,
};
use crate::{Entity, Posting, Reader, Result, Segment, Statement, TermKind};

/// Below this many entities, loading a bitmap could cost more than it saves.
const WORTH_A_BITMAP: usize = 32;

const START_TIME: u32 = 580;
const END_TIME: u32 = 582;
const POINT_IN_TIME: u32 = 585;
/// "Applies to part", "applies to jurisdiction" and "valid in place".
const PART_QUALIFIERS: [u32; 3] = [518, 1001, 3005];

/// A property and a best value of it, which is absent for "no value".
type Claim<'a> = (u32, Option<Term<'a>>);

impl Projection {
    fn statements(&self) -> impl Iterator<Item = &StatementsWanted> {
        self.wanted
            .iter()
            .filter_map(|wanted| if let Wanted::Statements(wanted) = wanted { Some(wanted) } else { None })
    }

    fn claimants(&self, store: &Segment) -> Result<&RoaringBitmap> {
        if let Some(claimants) = self.claimants.get() {
            return Ok(claimants);
        }
        let mut claimants = RoaringBitmap::new();
        for wanted in self.statements() {
            // Deprecated statements are in no bitmap.
            let is_any = wanted.scope == RankScope::Any;
            claimants |=
                store.posting(if is_any { Posting::Entities } else { Posting::HasProperty(wanted.property) })?;
        }
        Ok(self.claimants.get_or_init(|| claimants))
    }
}

impl Reader<'_> {
    /// Fills one of `facts` for each thing that the projection wants, with a row for each of `ids`. An id that the
    /// store lacks has no values, and a merged id is not followed.
    ///
    /// Returns `false` as soon as the values pass [`MAX_VALUES`], so that the caller can ask for fewer entities.
    pub fn read(
        &self,
        ids: &[EntityId],
        projection: &Projection,
        access: Access,
        facts: &mut Vec<Facts>,
    ) -> Result<bool> {
        facts.resize_with(projection.wanted.len(), Facts::default);
        for (wanted, facts) in projection.wanted.iter().zip(&mut *facts) {
            facts.reset(wanted, ids.len());
            match wanted {
                Wanted::Id => ids.iter().enumerate().for_each(|(row, &id)| {
                    facts.values.members.push(DataValue::Entity(id));
                    facts.values.end_list_at(row);
                }),
                Wanted::Sitelink(host, part) => self.read_sitelinks(ids, host, *part, facts)?,
                Wanted::Terms(..) | Wanted::Statements(_) => {}
            }
        }
        let short_lived = self.store().reader();
        let pages = if access == Access::Sequential { &short_lived } else { self };
        let properties = Vec::from_iter(projection.statements().map(|wanted| wanted.property));
        for (record, row, has_claims) in self.visits(ids, projection)? {
            let (entity, mut claims) = (pages.entity_in(ids[row], record)?, Vec::new());
            if has_claims {
                entity.claims(|predicate, object| match (predicate, object) {
                    _ if claims.len() > MAX_VALUES => {}
                    (Term::Property(Family::Wdt, number), _) if properties.contains(&number) => {
                        claims.push((number, Some(object)));
                    }
                    (_, Term::Property(Family::Wdno, number)) => claims.push((number, None)),
                    _ => {}
                })?;
            }
            for (wanted, facts) in projection.wanted.iter().zip(&mut *facts) {
                match wanted {
                    Wanted::Terms(kind, languages) => read_terms(&entity, *kind, languages, row, facts)?,
                    Wanted::Statements(wanted) if has_claims => {
                        self.read_property(&entity, &claims, wanted, row, facts)?
                    }
                    _ => continue,
                }
                facts.values.end_list_at(row);
            }
            if claims.len() > MAX_VALUES || is_too_much(facts) {
                return Ok(false);
            }
        }
        Ok(true)
    }

    /// The records to read, in storage order, each with its row and whether its claims are needed.
    fn visits(&self, ids: &[EntityId], projection: &Projection) -> Result<Vec<(u64, usize, bool)>> {
        let (store, mut visits) = (self.store(), Vec::new());
        let wants_terms = projection.wanted.iter().any(|wanted| matches!(wanted, Wanted::Terms(..)));
        let wants_claims = projection.statements().next().is_some();
        for (row, &id) in ids.iter().enumerate().filter(|_| wants_terms || wants_claims) {
            let Some(ordinal) = store.ordinal_of(id)? else { continue };
            let has_claims =
                wants_claims && (ids.len() < WORTH_A_BITMAP || projection.claimants(store)?.contains(ordinal));
            if wants_terms || has_claims {
                visits.push((store.record_of(ordinal)?, row, has_claims));
            }
        }
        visits.sort_unstable();
        Ok(visits)
    }

    fn read_sitelinks(&self, ids: &[EntityId], host: &str, part: SitelinkPart, facts: &mut Facts) -> Result<()> {
        let (links, mut url) = (self.store().sitelinks(), Vec::new());
        let Some(site) = links.site(host) else { return Ok(()) };
        for (row, &id) in ids.iter().enumerate() {
            let Some(title) = links.title_on(id, site)? else { continue };
            let (sitelink, values) = (links.sitelink(title)?, &mut facts.values.members);
            match part {
                SitelinkPart::Title => values.push(DataValue::Text(facts.text.push(sitelink.title()))),
                SitelinkPart::Url => {
                    url.clear();
                    sitelink.write_url(&mut url);
                    values.push(DataValue::Url(facts.text.push(str::from_utf8(&url).unwrap_or_default())));
                }
                SitelinkPart::Badges => values.extend(sitelink.badges(self)?.into_iter().map(DataValue::Entity)),
            }
            facts.values.end_list_at(row);
        }
        Ok(())
    }

    /// Reads the best values from the claims where those tell enough, because statements cost far more to decode.
    fn read_property(
        &self,
        entity: &Entity<'_, '_>,
        claims: &[Claim<'_>],
        wanted: &StatementsWanted,
        row: usize,
        facts: &mut Facts,
    ) -> Result<()> {
        let values = claims.iter().filter(|claim| claim.0 == wanted.property).map(|claim| claim.1);
        if values.clone().next().is_none() && wanted.scope != RankScope::Any {
            return Ok(());
        }
        let wants_standings = wanted.with_ranks || wanted.scope != RankScope::Best;
        let wants_more = wants_standings || wanted.with_periods || !wanted.qualifiers.is_empty();
        if (wants_more || values.clone().flatten().any(|value| wanted.detail.needs_node(value)))
            && self.read_statements(entity, wanted, wants_standings, row, facts)?
        {
            return Ok(());
        }
        let mut decoder = Decoder::new(self, &mut facts.text);
        for value in values {
            facts.values.members.push(value.map_or(Ok(DataValue::NoValue), |value| decoder.simple(value))?);
            if wants_more {
                facts.standings.extend(wants_standings.then_some(Standing { rank: Rank::Normal, is_best: true }));
                facts.periods.extend(wanted.with_periods.then(Period::default));
                facts.qualifiers.iter_mut().for_each(|lists| lists.end_list());
            }
        }
        facts.merged_ids.extend(decoder.merged_ids.iter().map(|&id| (row as u32, id)));
        facts.without_statements.extend(wants_more.then_some(row as u32));
        Ok(())
    }

    /// Returns whether the entity has statements of the property. One from a truthy or filtered dump has only claims.
    fn read_statements(
        &self,
        entity: &Entity<'_, '_>,
        wanted: &StatementsWanted,
        wants_standings: bool,
        row: usize,
        facts: &mut Facts,
    ) -> Result<bool> {
        let (mut decoder, mut dates, mut has_any) = (Decoder::new(self, &mut facts.text), Vec::new(), false);
        entity.ranked_statements(Some(wanted.property), |statement, standing| {
            has_any = true;
            let counts = match wanted.scope {
                RankScope::Best => standing.is_best,
                RankScope::NotDeprecated => standing.rank != Rank::Deprecated,
                RankScope::Any => true,
            };
            if !counts || facts.values.members.len() > MAX_VALUES {
                return Ok(());
            }
            facts.standings.extend(wants_standings.then_some(standing));
            facts.values.members.push(statement.main_value(&mut decoder, wanted.detail)?);
            for (&(qualifier, detail), lists) in wanted.qualifiers.iter().zip(&mut facts.qualifiers) {
                statement.qualifier(qualifier, &mut decoder, detail, |value| lists.members.push(value))?;
                lists.end_list();
            }
            if wanted.with_periods {
                facts.periods.push(period_of(statement, &mut decoder, &mut dates)?);
            }
            Ok(())
        })?;
        facts.merged_ids.extend(decoder.merged_ids.iter().map(|&id| (row as u32, id)));
        Ok(has_any)
    }
}

fn period_of(
    statement: &Statement<'_, '_>,
    decoder: &mut Decoder<'_, '_>,
    dates: &mut Vec<DataValue<Span>>,
) -> Result<Period> {
    let has = |qualifier| statement.objects(Family::Pq, qualifier).next().is_some();
    let mut latest = |qualifier| -> Result<Option<Date>> {
        // Only 1 January can stand for a decade or a century, whose first day is another.
        let may_be_coarse = |term| !matches!(term, Term::DateTime(time) if (time.month, time.day) != (1, 1));
        let is_doubtful = statement.objects(Family::Pq, qualifier).any(may_be_coarse);
        dates.clear();
        let detail = if is_doubtful { Detail::Dates } else { Detail::Literal };
        statement.qualifier(qualifier, decoder, detail, |value| dates.push(value))?;
        let first_day = |&value: &DataValue<Span>| match value.map(|span| decoder.text.get(span)) {
            DataValue::Time(time) => Some(time.instant().first_day()),
            _ => None,
        };
        Ok(dates.iter().filter_map(first_day).max())
    };
    Ok(Period {
        start: latest(START_TIME)?,
        end: latest(END_TIME)?,
        point: latest(POINT_IN_TIME)?,
        has_end: has(END_TIME),
        is_partial: PART_QUALIFIERS.into_iter().any(has),
    })
}

fn read_terms(
    entity: &Entity<'_, '_>,
    kind: TermKind,
    languages: &[String],
    row: usize,
    facts: &mut Facts,
) -> Result<()> {
    let place_of = |language: &str| languages.iter().position(|wanted| wanted.eq_ignore_ascii_case(language));
    let (mut best, mut aliases) = (None, Vec::new());
    entity.terms(
        kind,
        |language| place_of(language).is_some(),
        |language, text| {
            let found = (place_of(language).unwrap_or(usize::MAX), text);
            let is_universal = kind == TermKind::Alias && language.eq_ignore_ascii_case(ALL_LANGUAGES);
            if !is_universal {
                best = Some(best.map_or(found, |best| found.min(best)));
            }
            aliases.extend((kind == TermKind::Alias).then_some((found, is_universal)));
        },
    )?;
    let mut keep = |text| facts.values.members.push(DataValue::Text(facts.text.push(text)));
    let place = best.map(|(place, _)| place);
    aliases
        .iter()
        .filter(|(found, is_universal)| *is_universal || Some(found.0) == place)
        .for_each(|(found, _)| keep(found.1));
    // Of two labels in one language, the smaller wins.
    best.filter(|_| kind != TermKind::Alias).into_iter().for_each(|(_, smallest)| keep(smallest));
    facts.languages_tried[row] = place.map_or(languages.len(), |place| place + 1) as u32;
    Ok(())
}
