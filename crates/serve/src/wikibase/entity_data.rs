//! `Special:EntityData`: one entity as JSON or RDF, and the addresses that lead there.

use std::collections::BTreeSet;

use axum::http::{HeaderMap, StatusCode, Uri, header};
use wikimill_disk::Resources;
use wikimill_model::{EntityId, Term, Vocab};
use wikimill_store::wikibase::{JsonOptions, JsonWriter};
use wikimill_store::{ClassEdges, Json, Store, Subset};

use super::{Validators, parse_id, redirect};
use crate::app::Shared;
use crate::params::{Params, PathParam};
use crate::response::{HttpError, JSON, Result, typed};

const PAGE: &str = "Special:EntityData";

/// Each extension with its media type. N-Triples is also Turtle and N3.
const FORMATS: [(&str, &str); 4] = [
    ("json", JSON),
    ("ttl", "text/turtle; charset=utf-8"),
    ("nt", "application/n-triples"),
    ("n3", "text/n3; charset=utf-8"),
];

fn located(name: &str, uri: &Uri) -> String {
    format!("/wiki/{PAGE}/{name}{}", uri.query().map(|query| format!("?{query}")).unwrap_or_default())
}

/// An entity's own IRI, which leads to its data.
pub async fn concept(PathParam(name): PathParam, uri: Uri) -> Result {
    let (id, extension) = split(&name)?;
    let extension = extension.map(|extension| format(extension).map(|format| format!(".{}", format.0))).transpose()?;
    Ok(redirect(StatusCode::SEE_OTHER, &located(&format!("{id}{}", extension.unwrap_or_default()), &uri)))
}

pub async fn by_path(app: Shared, PathParam(name): PathParam, uri: Uri, headers: HeaderMap) -> Result {
    let (id, extension) = split(&name)?;
    if let Some(extension) = extension
        && let canonical = format!("{id}.{}", format(extension)?.0)
        && canonical != name
    {
        return Ok(redirect(StatusCode::MOVED_PERMANENTLY, &located(&canonical, &uri)));
    }
    respond(app, name, uri, headers).await
}

pub async fn by_parameter(app: Shared, uri: Uri, headers: HeaderMap) -> Result {
    let name = Params::of(&uri).required("id")?.to_owned();
    respond(app, name, uri, headers).await
}

/// `index.php?title=Special:EntityData/Q42.json`
pub async fn by_title(app: Shared, uri: Uri, headers: HeaderMap) -> Result {
    let name = match Params::of(&uri).required("title")?.strip_prefix(PAGE) {
        Some("") => Params::of(&uri).required("id")?.to_owned(),
        Some(rest) if let Some(name) = rest.strip_prefix('/') => name.to_owned(),
        _ => return Err(HttpError::new(StatusCode::NOT_FOUND, format!("the only page here is {PAGE}"))),
    };
    respond(app, name, uri, headers).await
}

fn split(name: &str) -> Result<(EntityId, Option<&str>)> {
    let (id, extension) = name.split_once('.').map_or((name, None), |(id, extension)| (id, Some(extension)));
    // A client recognises this error by its first two words.
    Ok((parse_id(id).ok_or_else(|| HttpError::invalid(format!("Invalid ID: {id:?}")))?, extension))
}

/// By extension, name or media type.
fn format(name: &str) -> Result<(&'static str, &'static str)> {
    let name = name.to_ascii_lowercase().replace("ntriples", "nt");
    let is_named = |&(extension, media_type): &(&str, &str)| {
        let media_type = media_type.split(';').next().unwrap_or_default();
        name == extension || name == media_type || media_type.ends_with(&format!("/{name}"))
    };
    let unknown = || HttpError::new(StatusCode::UNSUPPORTED_MEDIA_TYPE, "the formats are json, ttl, nt and n3");
    FORMATS.into_iter().find(is_named).ok_or_else(unknown)
}

/// The extension of the format that the client likes best.
fn negotiate(headers: &HeaderMap) -> Result<&'static str> {
    let offers = headers.get(header::ACCEPT).and_then(|value| value.to_str().ok()).unwrap_or("*/*").split(',');
    let weighed = offers.filter_map(|offer| {
        let mut parts = offer.split(';').map(str::trim);
        let extension = match parts.next()? {
            "*/*" | "application/*" => "json",
            "text/*" => "ttl",
            media_type => format(media_type).ok()?.0,
        };
        let weight = parts.find_map(|part| part.strip_prefix("q=")?.parse::<f32>().ok()).unwrap_or(1.0);
        (weight > 0.0).then_some((extension, weight))
    });
    let none = || HttpError::new(StatusCode::NOT_ACCEPTABLE, "accept JSON, Turtle, N-Triples or N3");
    Ok(weighed.reduce(|best, next| if next.1 > best.1 { next } else { best }).ok_or_else(none)?.0)
}

async fn respond(app: Shared, name: String, uri: Uri, headers: HeaderMap) -> Result {
    app.read(move |app| {
        let ((asked, extension), params, store) = (split(&name)?, Params::of(&uri), app.store()?);
        let (id, reader) = (store.resolve(asked)?, store.reader());
        let missing = |message: String| Err(HttpError::new(StatusCode::NOT_FOUND, message));
        if !store.has_entity(id)? {
            return missing(format!("the store has no entity {asked}"));
        }
        let page = reader.page_info(id)?;
        if let Some(revision) = params.parsed::<u64>("revision")?.filter(|&it| it > 0 && Some(it) != page.revision) {
            return missing(format!("the store has only one revision of {asked}, and that is not {revision}"));
        }
        let Some((extension, media_type)) = extension.or(params.text("format")?).map(format).transpose()? else {
            let mut response =
                redirect(StatusCode::SEE_OTHER, &located(&format!("{asked}.{}", negotiate(&headers)?), &uri));
            response.headers_mut().insert(header::VARY, header::ACCEPT.into());
            return Ok(response);
        };
        let mut out = Vec::with_capacity(32 << 10);
        if extension == "json" {
            Json(&mut out).open(b'{').key("entities").open(b'{').id(id).close(b':');
            JsonWriter::new(&reader, &JsonOptions::default()).entity(id, id, &mut out)?;
            out.extend(b"}}");
            return Ok(Validators::of(&page).apply(&headers, typed(media_type, out)));
        }
        // RDF has the labels and redirects of other entities, which change without a revision of this one.
        Ok(typed(media_type, rdf(&store, id, params.text("flavor")?.unwrap_or("full"))?))
    })
    .await
}

fn rdf(store: &Store, id: EntityId, flavor: &str) -> Result<String> {
    // What each flavour leaves out: triples whose subject or predicate is in one of these namespaces.
    let values = ["value/", "prop/statement/value", "prop/qualifier/value", "prop/reference/value"];
    let left_out = match flavor {
        "full" | "dump" => &[][..],
        "long" => &values,
        "simple" => &["value/", "reference/", "entity/statement/", "prop/P"],
        _ => return Err(HttpError::invalid("the flavors are full, dump, long and simple")),
    };
    let entities = &store.set_of([id], drop)?;
    let subset =
        Subset { entities, selection: String::new(), class_edges: ClassEdges::None, with_labels: flavor == "full" };
    let (resources, mut text) = (Resources { threads: 1, ..Resources::default() }, Vec::new());
    store.export_subset(subset, &resources, &|_| Ok(()), &mut text)?;
    let is_left_out = |term: &str| {
        let local = term.strip_prefix('<').and_then(|iri| iri.strip_prefix(&store.namespaces().base));
        term.ends_with("#Dump>") || local.is_some_and(|local| left_out.iter().any(|start| local.starts_with(start)))
    };
    let text = String::from_utf8_lossy(&text);
    let mut kept =
        String::from_iter(text.split_inclusive('\n').filter(|line| !line.split(' ').take(2).any(is_left_out)));
    if flavor == "full" {
        kept += &property_types(store, id, &kept)?;
    }
    Ok(kept)
}

/// The datatypes of the properties that the triples of entity `id` use, without which a reader cannot tell a string
/// from an external id.
fn property_types(store: &Store, id: EntityId, triples: &str) -> Result<String> {
    let (namespaces, reader, mut lines) = (store.namespaces(), store.reader(), String::new());
    let iris = triples.split(' ').filter_map(|term| term.strip_prefix('<')?.strip_suffix('>'));
    let property = |iri| if let Term::Property(_, number) = namespaces.term(iri) { Some(number) } else { None };
    for property in BTreeSet::from_iter(iris.filter_map(property)).into_iter().map(EntityId::property) {
        if let Some(name) = reader.datatype_of(property.number())?.filter(|_| property != id) {
            let (base, predicate) = (&namespaces.base, Vocab::PropertyType.iri());
            let datatype = predicate.replace("propertyType", &name);
            lines += &format!("<{base}entity/{property}> <{predicate}> <{datatype}> .\n");
        }
    }
    Ok(lines)
}
