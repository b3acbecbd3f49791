//! The properties of some entities.

use axum::http::{HeaderMap, Uri};
use wikimill_operations::describe::{Request, describe as describe_in};
use wikimill_query::Control;

use crate::app::{Shared, inline};
use crate::params::Params;
use crate::response::Result;
use crate::streaming::stream_json;

/// Choosing the entities can take as long as for a table, so it runs within the same limits.
pub async fn describe(app: Shared, uri: Uri, headers: HeaderMap) -> Result {
    let params = Params::parse(uri.query(), &["class", "where", "ids", "limit", "ranks", "lang", "properties"])?;
    let ids = params.has("ids").then(|| params.list("ids"));
    let (mut request, store) = (inline(|| Ok(Request::new(&params.definition()?, ids.as_deref())?))?, app.store()?);
    request.most = params.parsed("properties")?.unwrap_or(request.most);
    request.selection.wikis = app.wikis.as_ref().map(|wikis| inline(|| Ok(wikis.snapshot()?))).transpose()?;
    stream_json(app, &headers, move |control: &Control<'_>| describe_in(&store, &request, control)).await
}
