//! The files of the web page, which are part of the binary.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::sync::LazyLock;

use axum::http::{HeaderMap, StatusCode, Uri, header};
use axum::response::{IntoResponse, Response};

use crate::response::{JSON, typed};

/// The page runs only its own script, and cannot be made to read markup from a string.
const PAGE_POLICY: &str = "default-src 'none'; script-src 'self'; style-src 'self'; connect-src 'self'; img-src 'self'; \
    base-uri 'none'; form-action 'self'; frame-ancestors 'none'; require-trusted-types-for 'script'";

macro_rules! files {
    ($($name:literal)*) => { &[$(($name, include_str!(concat!("../assets/", $name)))),*] };
}

/// Each file's path in `assets/`, and its content.
const FILES: &[(&str, &str)] = files! {
    "icon.svg" "index.html" "main.js" "openapi.json" "start.js" "style.css"
    "builder/columns.js" "builder/conditions.js" "builder/explode.js" "builder/frame.js" "builder/page.js"
    "builder/path.js" "builder/plot.js" "builder/preview.js" "builder/properties.js" "builder/reading.js"
    "builder/request.js" "builder/shape.js" "builder/style.css" "builder/syntax.js" "builder/text.js" "builder/vocabulary.js"
    "enrich/file.js" "enrich/keys.js" "enrich/page.js" "enrich/settle.js"
    "entity/articles.js" "entity/backlinks.js" "entity/facts.js" "entity/page.js" "entity/standing.js"
    "entity/statement.js" "entity/style.css"
    "lib/address.js" "lib/captions.js" "lib/dates.js" "lib/find.js" "lib/http.js" "lib/load.js" "lib/scroll.js"
    "lib/server.js" "lib/view.js" "lib/words.js"
    "parts/controls.js" "parts/downloads.js" "parts/feedback.js" "parts/grid.js" "parts/header.js" "parts/picker.js"
    "parts/text.js"
    "usage/aspects.js" "usage/pages.js" "usage/status.js"
    "vendor/LICENSE-htm" "vendor/LICENSE-preact" "vendor/LICENSE-world-atlas" "vendor/README.md" "vendor/hooks.js"
    "vendor/htm.js" "vendor/land.svg" "vendor/preact.js"
};

/// It changes with any file, so a browser never mixes the modules of two releases.
static VERSION: LazyLock<String> = LazyLock::new(|| {
    let mut hasher = DefaultHasher::new();
    FILES.hash(&mut hasher);
    format!("\"{:x}\"", hasher.finish())
});

fn media_type(name: &str) -> &'static str {
    match name.rsplit('.').next() {
        Some("html") => "text/html; charset=utf-8",
        Some("css") => "text/css; charset=utf-8",
        Some("js") => "text/javascript; charset=utf-8",
        Some("svg") => "image/svg+xml",
        Some("json") => JSON,
        _ => "text/plain; charset=utf-8",
    }
}

/// `None` if there is no such file.
pub fn asset(uri: &Uri, request: &HeaderMap) -> Option<Response> {
    let name = match uri.path() {
        "/" => "index.html",
        path => path.strip_prefix("/assets/").unwrap_or(&path[1..]),
    };
    let (_, content) = FILES.iter().find(|file| file.0 == name)?;
    let headers = [
        (header::CONTENT_SECURITY_POLICY, PAGE_POLICY),
        (header::CACHE_CONTROL, "no-cache"),
        (header::REFERRER_POLICY, "no-referrer"),
        (header::ETAG, &VERSION),
    ];
    Some(match request.get(header::IF_NONE_MATCH).is_some_and(|known| *known == *VERSION) {
        true => (headers, StatusCode::NOT_MODIFIED).into_response(),
        false => (headers, typed(media_type(name), *content)).into_response(),
    })
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;
    use std::path::{Path, PathBuf};

    fn files_in(directory: &Path) -> Vec<PathBuf> {
        let paths = directory.read_dir().unwrap().map(|entry| entry.unwrap().path());
        paths.flat_map(|path| if path.is_dir() { files_in(&path) } else { vec![path] }).collect()
    }

    #[test]
    fn every_file_is_served() {
        let directory = Path::new(env!("CARGO_MANIFEST_DIR")).join("assets");
        let served = BTreeSet::from_iter(super::FILES.iter().map(|file| directory.join(file.0)));
        assert_eq!(served, BTreeSet::from_iter(files_in(&directory)));
    }
}
