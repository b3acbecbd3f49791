//! `import`, `usage`, `diff`, `dispatch` and `outbox`.

mod commands;
mod complete;
mod crashes;
mod damage;
mod deliver;
mod derive;
mod diff;
mod dispatch;
mod follow;
mod follow_faults;
mod server;

use serde_json::{Value, json};

use crate::support::{Sandbox, json_lines, parse_lines};

/// Rows of entity, aspect and page.
fn usage_dump(wiki: &str, rows: impl IntoIterator<Item = (String, String, u64)>) -> String {
    let insert =
        |(entity, aspect, page)| format!("INSERT INTO `wbc_entity_usage` VALUES (0,'{entity}','{aspect}',{page});\n");
    let rows: String = rows.into_iter().map(insert).collect();
    format!("-- MySQL dump\n-- Host: x  Database: {wiki}\n{}{rows}-- Dump completed\n", wikimill_usage::CREATE_TABLE)
}

fn label_change(entity: &str) -> Value {
    json!({"type": "wikibase-item~update", "object_id": entity, "compactDiff": {"labelChanges": ["en"]}})
}

fn pages_of(notices: &[Value]) -> Vec<u64> {
    notices.iter().flat_map(|notice| notice["pages"].as_array().unwrap()).map(|page| page.as_u64().unwrap()).collect()
}

impl Sandbox {
    /// Page `n` of each wiki shows the English label of `Qn`.
    fn with_labels(wikis: &[&str], pages: u32) -> Self {
        let line = |wiki, page| json!({"wiki": wiki, "page": page, "usages": [format!("Q{page}#L.en")]});
        let sandbox = Self::new();
        sandbox.feed(
            "usage set w",
            &json_lines(wikis.iter().flat_map(|wiki| (1..=pages).map(move |page| line(wiki, page)))),
        );
        sandbox
    }
}
