//! `action=query` and its modules.

use serde_json::{Map, Value, json};
use wikimill_model::EntityId;
use wikimill_model::site::Site;
use wikimill_usage::{Row, Slice, Usage};

use super::call::{Call, Result, wrong};
use super::meta::about;
use super::modules::names_in;
use super::page_props::{Page, page_entry};
use super::page_set::PageSet;

const ENTITY_USAGE: &str = "wblistentityusage";
const PAGE_USAGE: &str = "wbentityusage";
const SUBSCRIBERS: &str = "wbsubscribers";

#[derive(Default)]
struct Answer {
    query: Map<String, Value>,
    /// The parameters with which modules go on.
    next: Map<String, Value>,
}

pub fn query(call: &Call<'_>) -> Result<Value> {
    let (lists, props) = (call.choices("list", &names_in("list"))?, call.choices("prop", &names_in("prop"))?);
    let is_generated = !call.choices("generator", &[ENTITY_USAGE])?.is_empty();
    // After `||`, the opaque value names the modules that have nothing more to give.
    let (batch, finished) = call.text("continue").and_then(|value| value.split_once("||")).unwrap_or_default();
    let is_open = |module: &str| !finished.split('|').any(|name| name == module);

    let (mut answer, mut done) = (Answer::default(), Vec::new());
    for &list in &lists {
        let before = answer.next.len();
        match list {
            _ if !is_open(list) => {}
            ENTITY_USAGE => list_entity_usage(call, &mut answer)?,
            _ => list_subscribers(call, &mut answer)?,
        }
        done.extend((answer.next.len() == before).then_some(list));
    }
    let mut is_batch_complete = true;
    if is_open(PAGE_USAGE) && (is_generated || call.text("titles").or(call.text("pageids")).is_some()) {
        let before = answer.next.len();
        is_batch_complete = pages(call, is_generated, &props, &mut answer)?;
        done.extend((answer.next.len() == before).then_some(PAGE_USAGE));
    }
    done.extend(Some(PAGE_USAGE).filter(|module| !is_open(module)));
    for meta in call.choices("meta", &names_in("meta"))?.into_iter().filter(|_| batch.is_empty()) {
        about(call, meta, &mut answer.query)?;
    }

    if call.flag("rawcontinue") {
        return Ok(with_raw_continuation(answer));
    }
    let mut response = Map::new();
    if is_batch_complete {
        response.insert("batchcomplete".into(), call.yes());
    }
    if !answer.next.is_empty() {
        answer.next.insert("continue".into(), format!("-||{}", done.join("|")).into());
        response.insert("continue".into(), answer.next.into());
    }
    response.insert("query".into(), answer.query.into());
    Ok(response.into())
}

/// The older form, in which each module's parameters stand under its name.
fn with_raw_continuation(answer: Answer) -> Value {
    let mut response = json!({"query": answer.query});
    for (name, value) in answer.next {
        let module = match &*name {
            "wbeucontinue" => PAGE_USAGE,
            "wblscontinue" => SUBSCRIBERS,
            _ => ENTITY_USAGE,
        };
        response["query-continue"][module][name] = value;
    }
    response
}

/// These modules compare ids as text, so that any other spelling finds nothing.
fn exact_ids(ids: &[&str]) -> Vec<EntityId> {
    ids.iter().filter_map(|id| EntityId::parse(id.as_bytes())).collect()
}

/// One page's rows, by entity.
fn usage_entry(rows: &[Row], wants_url: bool) -> Value {
    let entry = |rows: &[Row]| {
        let (id, mut entry) = (rows[0].entity, json!({"aspects": Vec::from_iter(rows.iter().map(|row| row.aspect))}));
        if wants_url {
            entry["url"] = format!("https://www.wikidata.org/wiki/Special:EntityPage/{id}").into();
        }
        (id.to_string(), entry)
    };
    rows.chunk_by(|a, b| a.entity == b.entity).map(entry).collect()
}

fn rows_of_entities(call: &Call<'_>, prefix: &str) -> Result<Slice<Row>> {
    let (entities, from) =
        (exact_ids(&call.required(&format!("{prefix}entities"))?), call.continuation(prefix, |row| row.parse().ok())?);
    Ok(call.wiki()?.rows_of_entities(&entities, call.aspects(prefix)?, from, call.limit(ENTITY_USAGE, prefix)?)?)
}

fn list_entity_usage(call: &Call<'_>, answer: &mut Answer) -> Result<()> {
    let (Slice { rows, next }, wants_url, mut pages) =
        (rows_of_entities(call, "wbleu")?, call.wants_url("wbleu")?, Vec::new());
    for rows in rows.chunk_by(|a, b| a.page == b.page) {
        let mut page = page_entry(call.wiki()?, rows[0].page)?;
        page[ENTITY_USAGE] = usage_entry(rows, wants_url);
        pages.push(page);
    }
    answer.query.insert("entityusage".into(), pages.into());
    answer.next.extend(next.map(|row| ("wbleucontinue".into(), row.to_string().into())));
    Ok(())
}

fn list_subscribers(call: &Call<'_>, answer: &mut Answer) -> Result<()> {
    let invalid = |id: &str| wrong("param-invalid", format!("{id:?} is not an entity id."));
    let entities = call.required("wblsentities")?.into_iter().map(|id| id.parse().map_err(|_| invalid(id)));
    let parse = |text: &str| {
        text.split_once('|')
            .filter(|(_, site)| !site.contains('|'))
            .and_then(|(id, site)| Some((id.parse().ok()?, site.to_owned())))
    };
    let (from, wants_url) = (call.continuation("wbls", parse)?, call.wants_url("wbls")?);
    let from = from.as_ref().map(|(entity, site)| (*entity, site.as_str()));
    let Slice { rows, next } = call.snapshot()?.subscriptions(
        &entities.collect::<Result<Vec<_>>>()?,
        from,
        call.limit(SUBSCRIBERS, "wbls")?,
    )?;
    let subscriber = |&(entity, site): &(EntityId, &str)| match Site::from_id(site).filter(|_| wants_url) {
        Some(Site { host, .. }) => {
            json!({"site": site, "url": format!("https://{host}/wiki/Special:EntityUsage/{entity}")})
        }
        None => json!({"site": site}),
    };
    let entry = |rows: &[(EntityId, &str)]| {
        (rows[0].0.to_string(), json!({"subscribers": Vec::from_iter(rows.iter().map(subscriber))}))
    };
    answer.query.insert(SUBSCRIBERS.into(), rows.chunk_by(|a, b| a.0 == b.0).map(entry).collect());
    answer.next.extend(next.map(|(entity, site)| ("wblscontinue".into(), format!("{entity}|{site}").into())));
    Ok(())
}

/// Returns whether all that is asked about these pages has been said.
fn pages(call: &Call<'_>, is_generated: bool, props: &[&str], answer: &mut Answer) -> Result<bool> {
    let (with_usage, generated) =
        (props.contains(&PAGE_USAGE), is_generated.then(|| rows_of_entities(call, "gwbleu")).transpose()?);
    let mut set = match &generated {
        Some(slice) => PageSet::of(slice.rows.iter().map(|row| Page::Wiki(row.page)).collect()),
        None => PageSet::named(call, with_usage)?,
    };
    if call.flag("redirects") {
        set.follow_redirects(call)?;
    }
    let PageSet { mut pages, absent: mut entries, lists, .. } = set;
    answer.query.extend(lists);
    pages.sort_unstable();
    pages.dedup();
    let mut usage = Slice { rows: Vec::new(), next: None };
    if with_usage {
        let (names, aspects) = (call.values("wbeuentities")?, call.aspects("wbeu")?);
        let entities = exact_ids(&names);
        let wanted = |usage: &Usage| aspects(&usage.aspect) && (names.is_empty() || entities.contains(&usage.entity));
        usage = call.wiki()?.rows_of_pages(
            &Vec::from_iter(pages.iter().filter_map(Page::id)),
            wanted,
            call.continuation("wbeu", |row| row.parse().ok())?,
            call.limit(PAGE_USAGE, "wbeu")?,
        )?;
    }
    for page in pages {
        let ((key, mut entry), id) = (page.entry(call, props)?, page.id());
        let rows = &usage.rows[usage.rows.partition_point(|row| Some(row.page) < id)..];
        if let rows @ [_, ..] = &rows[..rows.partition_point(|row| Some(row.page) == id)] {
            entry[PAGE_USAGE] = usage_entry(rows, call.wants_url("wbeu")?);
        }
        entries.push((key, entry));
    }
    if call.flag("indexpageids") {
        answer.query.insert("pageids".into(), entries.iter().map(|(key, _)| key.as_str()).collect());
    }
    let entries = entries.into_iter();
    answer.query.insert(
        "pages".into(),
        if call.is_version_2() { entries.map(|(_, entry)| entry).collect() } else { entries.collect() },
    );

    // The generator moves on only when its pages are complete.
    let generator = match usage.next {
        Some(_) if call.flag("rawcontinue") => None,
        Some(_) => call.text("gwbleucontinue").map(str::to_owned),
        None => generated.and_then(|slice| slice.next).map(|row| row.to_string()),
    };
    answer.next.extend(generator.map(|row| ("gwbleucontinue".into(), row.into())));
    answer.next.extend(usage.next.map(|row| ("wbeucontinue".into(), row.to_string().into())));
    Ok(usage.next.is_none())
}
