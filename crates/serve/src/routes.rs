//! Which path leads to which handler, and what every request passes on its way.

use std::sync::Arc;
use std::time::Instant;

use axum::Router;
use axum::extract::{MatchedPath, Request, State};
use axum::http::header;
use axum::http::{HeaderMap, StatusCode, Uri};
use axum::middleware::{Next, from_fn_with_state};
use axum::response::{IntoResponse, Response};
use axum::routing::{MethodRouter, get, post};
use wikimill_operations::Error;

use crate::api::{describe, enrich, info, lookups, sheets, status, table, usage, writes};
use crate::app::App;
use crate::assets::asset;
use crate::connections::Connection;
use crate::origins::Admitted;
use crate::response::{HttpError, typed};
use crate::wikibase::{entity_data, rest, search};
use crate::{body, guard, mediawiki, reconcile};

type Route = (&'static str, MethodRouter<Arc<App>>);

/// What the OpenAPI description has.
fn api() -> Vec<Route> {
    vec![
        ("/healthz", get(async || typed("text/plain", "ok\n"))),
        ("/metrics", get(info::metrics)),
        ("/v1/info", get(info::info)),
        ("/v1/entities/{id}", get(lookups::entity)),
        ("/v1/resolve", get(lookups::resolve).post(lookups::resolve_batch)),
        ("/v1/search", get(lookups::search)),
        ("/v1/table", get(table::table)),
        ("/v1/describe", get(describe::describe)),
        ("/v1/enrich", post(enrich::enrich)),
        ("/v1/enrich/review", post(enrich::review)),
        ("/v1/preview", get(table::preview)),
        ("/v1/entities/{id}/sheet", get(sheets::sheet)),
        ("/v1/entities/{id}/links", get(sheets::links)),
        ("/v1/captions", get(sheets::captions)),
        ("/v1/languages", get(sheets::languages)),
        ("/v1/status", get(status::status)),
        ("/v1/top", get(status::top)),
        ("/v1/entities/{id}/pages", get(usage::pages)),
        ("/reconcile/{language}", get(reconcile::root).post(reconcile::root)),
        ("/reconcile/{language}/suggest/{kind}", get(reconcile::suggest)),
        ("/reconcile/{language}/properties", get(reconcile::properties)),
        ("/reconcile/{language}/preview", get(reconcile::preview)),
        ("/reconcile/{language}/flyout", get(reconcile::flyout)),
        ("/v1/entities/{id}/usage", get(usage::of_entity)),
        ("/v1/entities/{id}/aspects", get(usage::aspects)),
        ("/v1/entities/{id}/subscribers", get(usage::subscribers)),
        ("/v1/wikis/{wiki}/usage", get(usage::of_page)),
        ("/v1/usage", post(writes::usage)),
        ("/v1/changes", post(writes::changes)),
        ("/v1/wikis/{wiki}/outbox", get(usage::outbox)),
        ("/v1/wikis/{wiki}/outbox/ack", post(writes::acknowledge)),
        ("/w/api.php", get(mediawiki::at_root).post(mediawiki::at_root)),
        ("/{wiki}/w/api.php", get(mediawiki::at_wiki).post(mediawiki::at_wiki)),
        ("/wiki/Special:EntityData", get(entity_data::by_parameter)),
        ("/wiki/Special:EntityData/{name}", get(entity_data::by_path)),
        ("/w/index.php", get(entity_data::by_title)),
        ("/entity/{name}", get(entity_data::concept)),
        ("/w/rest.php/wikibase/v1/entities/{kind}", post(rest::refuse_write)),
        ("/w/rest.php/wikibase/v1/entities/{kind}/{id}", rest::read_only(get(rest::entity))),
        ("/w/rest.php/wikibase/v1/entities/{kind}/{id}/{section}", rest::read_only(get(rest::entity))),
        ("/w/rest.php/wikibase/v1/entities/{kind}/{id}/{section}/{key}", rest::read_only(get(rest::entity))),
        ("/w/rest.php/wikibase/v1/statements/{id}", rest::read_only(get(rest::statement))),
        ("/w/rest.php/wikibase/v1/property-data-types", get(rest::datatypes)),
        ("/w/rest.php/wikibase/v1/search/{kind}", get(search::rest)),
        ("/w/rest.php/wikibase/v1/suggest/{kind}", get(search::rest)),
    ]
}

fn assets() -> [Route; 3] {
    let file = async |uri: Uri, headers: HeaderMap| asset(&uri, &headers).ok_or_else(no_such_route);
    ["/", "/openapi.json", "/assets/{*file}"].map(|path| (path, get(file)))
}

fn no_such_route() -> HttpError {
    HttpError::new(StatusCode::NOT_FOUND, "there is no such route; /openapi.json lists them")
}

pub fn router(app: Arc<App>) -> Router {
    let routes =
        api().into_iter().chain(assets()).fold(Router::new(), |router, (path, methods)| router.route(path, methods));
    routes
        // People type the address of a service by hand.
        .route("/reconcile/{language}/", get(reconcile::root).post(reconcile::root))
        .fallback(async || no_such_route())
        .method_not_allowed_fallback(async || {
            HttpError::new(StatusCode::METHOD_NOT_ALLOWED, "this route takes another method")
        })
        .layer(from_fn_with_state(app.clone(), guard_and_count))
        .with_state(app)
}

async fn guard_and_count(State(app): State<Arc<App>>, request: Request, next: Next) -> Response {
    let (started, route) = (Instant::now(), request.extensions().get::<MatchedPath>().cloned());
    Connection::current().restart_clock();
    let admitted = Admitted::of(&request, &app.config);
    let outcome = match guard::check_origin(&request, &app.config, admitted.is_some()) {
        Ok(()) if let Some(permission) = admitted.as_ref().and_then(Admitted::preflight) => Ok(permission),
        Ok(()) => body::reserve_for(next.run(request).await).await,
        Err(error) => Err(error),
    };
    let mut response = outcome.unwrap_or_else(HttpError::into_response);
    if let Some(error) = response.extensions_mut().remove::<Error>()
        && let Some(store) = app.current_store()
        && let Ok(error) = app.read(move |_| Ok(error.with_offers(&store))).await
    {
        response = HttpError::from(error).into_response();
    }
    response.headers_mut().extend(guard::PROTECTIONS);
    if !app.config.origins.is_empty() {
        response.headers_mut().append(header::VARY, header::HeaderValue::from_static("Origin, Referer"));
        admitted.into_iter().for_each(|admitted| admitted.open(response.headers_mut()));
    }
    app.metrics.record(route.as_ref().map_or("other", MatchedPath::as_str), response.status(), started.elapsed());
    response
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    #[test]
    fn the_description_has_exactly_the_routes() {
        let description: serde_json::Value = serde_json::from_str(include_str!("../assets/openapi.json")).unwrap();
        let described: BTreeSet<_> = description["paths"].as_object().unwrap().keys().map(String::as_str).collect();
        assert_eq!(described, super::api().iter().map(|route| route.0).collect());
    }
}
