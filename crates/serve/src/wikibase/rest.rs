//! The `GET` routes of Wikibase's REST API.

use std::collections::BTreeMap;
use std::sync::Arc;

use axum::http::{HeaderMap, StatusCode, Uri};
use axum::response::{IntoResponse, Response};
use axum::routing::MethodRouter;
use serde_json::{Value, json};
use wikimill_model::site::Site;
use wikimill_model::{EntityId, EntityKind, language};
use wikimill_store::wikibase::{Dialect, JsonOptions, JsonWriter, Section};
use wikimill_store::{Reader, Store};

use super::{Validators, entity_of_statement, parse_id, redirect};
use crate::app::{App, Shared};
use crate::params::{Params, PathParams};
use crate::response::{self, HttpError, JSON, typed};

const ROOT: &str = "/w/rest.php/wikibase/v1";

/// Each datatype with the type of its values.
const DATATYPES: [(&str, &str); 6] = [
    ("commonsMedia external-id geo-shape math musical-notation string tabular-data url", "string"),
    ("entity-schema wikibase-form wikibase-item wikibase-lexeme wikibase-property wikibase-sense", "wikibase-entityid"),
    ("globe-coordinate", "globecoordinate"),
    ("monolingualtext", "monolingualtext"),
    ("quantity", "quantity"),
    ("time", "time"),
];

/// An answer that is not the content: an error or a redirect.
pub struct Refusal(Box<Response>);

pub type Result<T = Response> = std::result::Result<T, Refusal>;

impl<E: Into<HttpError>> From<E> for Refusal {
    fn from(error: E) -> Self {
        Self(error.into().into_response().into())
    }
}

fn refusal(status: StatusCode, code: &str, message: &str, context: Value) -> Refusal {
    Refusal(
        (status, response::json(&json!({"code": code, "message": message, "context": context}))).into_response().into(),
    )
}

fn not_found(resource: &str) -> Refusal {
    let message = "The requested resource does not exist";
    refusal(StatusCode::NOT_FOUND, "resource-not-found", message, json!({"resource_type": resource}))
}

/// `place` is `path` or `query`.
pub fn invalid(place: &str, name: &str) -> Refusal {
    let (code, message) = (format!("invalid-{place}-parameter"), format!("Invalid {place} parameter: '{name}'"));
    refusal(StatusCode::BAD_REQUEST, &code, &message, json!({"parameter": name}))
}

pub async fn refuse_write() -> Response {
    let message = "wikimill is a copy that only reads; send edits to the wiki itself";
    *refusal(StatusCode::FORBIDDEN, "permission-denied", message, json!({"denial_reason": "read-only-copy"})).0
}

pub fn read_only(get: MethodRouter<Arc<App>>) -> MethodRouter<Arc<App>> {
    get.post(refuse_write).put(refuse_write).patch(refuse_write).delete(refuse_write)
}

pub async fn datatypes() -> Response {
    let pairs = DATATYPES.into_iter().flat_map(|(names, kind)| names.split(' ').map(move |name| (name, kind)));
    response::json(&BTreeMap::from_iter(pairs))
}

/// Runs `work` as a read of the store, with the parameters of the query.
pub async fn reading(
    app: Shared,
    uri: Uri,
    work: impl FnOnce(&Store, &Params<'_>, &Uri) -> Result + Send + 'static,
) -> response::Result {
    app.read(move |app| {
        let params = Params::of(&uri);
        Ok(work(&*app.store()?, &params, &uri).unwrap_or_else(|refusal| *refusal.0))
    })
    .await
}

pub fn kind_named(collection: &str) -> Result<EntityKind> {
    match collection {
        "items" => Ok(EntityKind::Item),
        "properties" => Ok(EntityKind::Property),
        _ => Err(not_found("route")),
    }
}

pub fn is_language(tag: &str) -> bool {
    tag.len() >= 2 && tag.bytes().all(|byte| matches!(byte, b'a'..=b'z' | b'0'..=b'9' | b'-'))
}

pub async fn statement(app: Shared, PathParams(path): PathParams, uri: Uri, headers: HeaderMap) -> response::Result {
    reading(app, uri, move |store, _, _| {
        let id = entity_of_statement(&path[0]).ok_or_else(|| invalid("path", "statement_id"))?;
        if !store.has_entity(id)? {
            return Err(not_found("statement"));
        }
        let request = Request { reader: store.reader(), id, options: rest_options() };
        request.respond(&headers, |request| request.statement(&path[0]))
    })
    .await
}

/// An entity, one of its sections, or one member of that.
pub async fn entity(app: Shared, PathParams(path): PathParams, uri: Uri, headers: HeaderMap) -> response::Result {
    reading(app, uri, move |store, params, uri| {
        let kind = kind_named(&path[0])?;
        let id = parse_id(&path[1]).filter(|id| id.kind() == kind);
        let id = id.ok_or_else(|| invalid("path", &format!("{}_id", kind.name())))?;
        let (target, rest) = (store.resolve(id)?, Vec::from_iter(path[2..].iter().map(String::as_str)));
        if !store.has_entity(target)? {
            return Err(not_found(kind.name()));
        }
        if target != id {
            let rest = String::from_iter(uri.path().split('/').skip(8).flat_map(|step| ["/", step]));
            let query = uri.query().map(|query| format!("?{query}")).unwrap_or_default();
            return Ok(redirect(
                StatusCode::PERMANENT_REDIRECT,
                &format!("{ROOT}/entities/{}/{target}{rest}{query}", path[0]),
            ));
        }
        Request { reader: store.reader(), id, options: rest_options() }.respond(&headers, |request| match rest[..] {
            [] => request.whole(params),
            ["statements"] => request.statements(params),
            ["statements", statement] => request.statement(statement),
            ["sitelinks", site] if kind == EntityKind::Item => request.sitelink(site),
            [name, tag] => request.term(name, tag, &path[0]),
            _ => request.section(request.section_named(rest[0])?),
        })
    })
    .await
}

fn rest_options() -> JsonOptions {
    JsonOptions { dialect: Dialect::Rest, ..JsonOptions::default() }
}

/// About an entity that the store has. Its methods give the content.
struct Request<'s> {
    reader: Reader<'s>,
    id: EntityId,
    options: JsonOptions,
}

impl Request<'_> {
    fn respond(mut self, headers: &HeaderMap, content: impl FnOnce(&mut Self) -> Result<Vec<u8>>) -> Result {
        let response = typed(JSON, content(&mut self)?);
        Ok(Validators::of(&self.reader.page_info(self.id)?).apply(headers, response))
    }

    fn section_named(&self, name: &str) -> Result<Section> {
        let is_own = |section: &Section| *section != Section::Sitelinks || self.id.kind() == EntityKind::Item;
        let mut sections = Section::ALL.into_iter().filter(is_own);
        sections.find(|section| section.name(Dialect::Rest) == name).ok_or_else(|| not_found("route"))
    }

    fn whole(&mut self, params: &Params<'_>) -> Result<Vec<u8>> {
        if params.has("_fields") {
            let options =
                JsonOptions { with_type: false, with_datatype: false, sections: Vec::new(), ..rest_options() };
            self.options = options;
            for field in params.list("_fields") {
                match field {
                    "type" => self.options.with_type = true,
                    "data_type" if self.id.kind() == EntityKind::Property => self.options.with_datatype = true,
                    _ => {
                        self.options.sections.push(self.section_named(field).map_err(|_| invalid("query", "_fields"))?)
                    }
                }
            }
        }
        let mut out = Vec::with_capacity(16 << 10);
        JsonWriter::new(&self.reader, &self.options).entity(self.id, self.id, &mut out)?;
        Ok(out)
    }

    fn section(&self, section: Section) -> Result<Vec<u8>> {
        if !section.is_in(self.reader.store().manifest()) {
            return Err(
                HttpError::unavailable(format!("the store was made without {}", section.name(Dialect::Rest))).into()
            );
        }
        let mut out = Vec::new();
        JsonWriter::new(&self.reader, &self.options).section(self.id, section, &mut out)?;
        Ok(out)
    }

    /// A section that the options have narrowed to a few members.
    fn members(&self, section: Section) -> Result<BTreeMap<String, Value>> {
        Ok(serde_json::from_slice(&self.section(section)?).map_err(HttpError::internal)?)
    }

    fn statements(&mut self, params: &Params<'_>) -> Result<Vec<u8>> {
        let property = |id| parse_id(id).filter(|id| id.kind() == EntityKind::Property).map(EntityId::number);
        let property = params.all("property").last().map(|id| property(id).ok_or_else(|| invalid("query", "property")));
        self.options.statements.property = property.transpose()?;
        self.section(Section::Claims)
    }

    fn statement(&mut self, id: &str) -> Result<Vec<u8>> {
        if entity_of_statement(id).ok_or_else(|| invalid("path", "statement_id"))? != self.id {
            let kind = self.id.kind().name();
            let (code, context) =
                (format!("{kind}-statement-id-mismatch"), json!({format!("{kind}_id"): self.id, "statement_id": id}));
            return Err(refusal(
                StatusCode::BAD_REQUEST,
                &code,
                "IDs of the entity and the statement do not match",
                context,
            ));
        }
        let mut out = Vec::new();
        self.options.statements.id = Some(id.to_owned());
        JsonWriter::new(&self.reader, &self.options).statement(self.id, &mut out)?;
        Some(out).filter(|out| !out.is_empty()).ok_or_else(|| not_found("statement"))
    }

    fn sitelink(&mut self, site: &str) -> Result<Vec<u8>> {
        self.options.hosts = Some(vec![Site::from_id(site).ok_or_else(|| invalid("path", "site_id"))?.host]);
        let (_, link) = self.members(Section::Sitelinks)?.pop_first().ok_or_else(|| not_found("sitelink"))?;
        Ok(link.to_string().into())
    }

    fn term(&mut self, name: &str, tag: &str, collection: &str) -> Result<Vec<u8>> {
        let (section, resource, falls_back) = match name {
            "labels" | "labels_with_language_fallback" => (Section::Labels, "label", name != "labels"),
            "descriptions" | "descriptions_with_language_fallback" => {
                (Section::Descriptions, "description", name != "descriptions")
            }
            "aliases" => (Section::Aliases, "aliases", false),
            _ => return Err(not_found("route")),
        };
        if !is_language(tag) {
            return Err(invalid("path", "language_code"));
        }
        let chain = if falls_back { language::fallbacks(tag) } else { vec![tag] };
        self.options.languages = Some(chain.iter().map(|&tag| tag.to_owned()).collect());
        let terms = self.members(section)?;
        match chain.iter().find_map(|&tag| terms.get_key_value(tag)).ok_or_else(|| not_found(resource))? {
            (found, term) if found == tag => Ok(term.to_string().into()),
            (found, _) => {
                let path = format!("{ROOT}/entities/{collection}/{}/{}/{found}", self.id, section.name(Dialect::Rest));
                Err(Refusal(redirect(StatusCode::TEMPORARY_REDIRECT, &path).into()))
            }
        }
    }
}
