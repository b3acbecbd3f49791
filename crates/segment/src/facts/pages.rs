//! Answers a batch read from the row pages, visiting the entities in storage order.

use roaring::RoaringBitmap;
use wikimill_model::value::DataValue;
use wikimill_model::{EntityId, Family, Rank, Span, Term};

use super::read::RowsLeft;
use super::{
    ALL_LANGUAGES, Access, Decoder, Detail, Facts, MAX_VALUES, Period, Projection, RankScope, Standing,
    StatementsWanted, Wanted, is_too_much,
};
use crate::read::{Claim, Located};
use crate::{Entity, Posting, Reader, Result, Segment, Statement, TermKind};

/// Below this many entities, loading a bitmap could cost more than it saves.
const WORTH_A_BITMAP: usize = 32;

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
    /// Reads the rows in `left`, which has a list for each thing wanted. Returns `false` if the values are too many.
    pub(super) fn read_pages(
        &self,
        ids: &[EntityId],
        located: &[Located],
        (projection, left): (&Projection, &[RowsLeft]),
        access: Access,
        facts: &mut [Facts],
    ) -> Result<bool> {
        let short_lived = self.store().reader();
        let pages = if access == Access::Sequential { &short_lived } else { self };
        let properties = Vec::from_iter(projection.statements().map(|wanted| wanted.property));
        for (record, row, has_claims) in self.visits(located, projection, left)? {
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
            for ((wanted, left), facts) in projection.wanted.iter().zip(left).zip(&mut *facts) {
                match wanted {
                    _ if !left.contains(row as u32) => continue,
                    Wanted::Terms(kind, languages) => read_terms(&entity, *kind, languages, row, facts)?,
                    Wanted::Field(field) => {
                        facts.values.members.extend(entity.field(*field, &mut Decoder::new(self, &mut facts.text))?);
                    }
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
    fn visits(
        &self,
        located: &[Located],
        projection: &Projection,
        left: &[RowsLeft],
    ) -> Result<Vec<(u64, usize, bool)>> {
        let (store, mut visits) = (self.store(), Vec::new());
        let skips_bitmap = located.len() < WORTH_A_BITMAP || store.columns().is_some();
        for &Located { ordinal, row } in located {
            let mut wanted = projection.wanted.iter().zip(left).filter(|(_, left)| left.contains(row));
            let wants_others = wanted.clone().any(|(wanted, _)| !matches!(wanted, Wanted::Statements(_)));
            let has_claims = wanted.any(|(wanted, _)| matches!(wanted, Wanted::Statements(_)))
                && (skips_bitmap || projection.claimants(store)?.contains(ordinal));
            if wants_others || has_claims {
                visits.push((store.record_of(ordinal)?, row as usize, has_claims));
            }
        }
        visits.sort_unstable();
        Ok(visits)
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
        let (wants_standings, wants_more) = (wanted.needs_standings(), wanted.needs_statements());
        if (wants_more || values.clone().flatten().any(|value| wanted.detail.needs_node(value)))
            && self.read_statements(entity, wanted, row, facts)?
        {
            return Ok(());
        }
        let mut decoder = Decoder::new(self, &mut facts.text);
        for value in values {
            facts.values.members.push(value.map_or(Ok(DataValue::NoValue), |value| decoder.simple(value))?);
            if wants_more {
                facts.standings.extend(wants_standings.then_some(Standing { rank: Rank::Normal, is_best: true }));
                facts.periods.extend(wanted.with_periods.then(Period::default));
                facts.statement_ids.extend(wanted.with_ids.then(Span::default));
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
        row: usize,
        facts: &mut Facts,
    ) -> Result<bool> {
        let (mut decoder, mut dates, mut has_any) = (Decoder::new(self, &mut facts.text), Vec::new(), false);
        entity.ranked_statements(Some(wanted.property), |statement, standing| {
            has_any = true;
            if !wanted.scope.includes(standing) || facts.values.members.len() > MAX_VALUES {
                return Ok(());
            }
            facts.standings.extend(wanted.needs_standings().then_some(standing));
            facts.values.members.push(statement.main_value(&mut decoder, wanted.detail)?);
            for (&(qualifier, detail), lists) in wanted.qualifiers.iter().zip(&mut facts.qualifiers) {
                statement.qualifier(qualifier, &mut decoder, detail, |value| lists.members.push(value))?;
                lists.end_list();
            }
            if wanted.with_ids {
                facts.statement_ids.push(decoder.text.push(&statement.id().unwrap_or_default()));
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
    let mut period = Period::default();
    for qualifier in Period::QUALIFIERS {
        // Only 1 January can stand for a decade or a century, whose first day is another.
        let may_be_coarse = |term| !matches!(term, Term::DateTime(time) if (time.month, time.day) != (1, 1));
        let is_doubtful = statement.objects(Family::Pq, qualifier).any(may_be_coarse);
        let (detail, merged_before) =
            (if is_doubtful { Detail::Dates } else { Detail::Literal }, decoder.merged_ids.len());
        statement.qualifier(qualifier, decoder, detail, |value| dates.push(value))?;
        // Which part a statement applies to makes no difference.
        decoder.merged_ids.truncate(merged_before);
        dates.drain(..).for_each(|value| period.add(qualifier, value.map(|span| decoder.text.get(span))));
    }
    Ok(period)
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
