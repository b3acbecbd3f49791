//! Wikibase's own JSON, and the routes that serve it.

mod json;
#[cfg(feature = "serve")]
mod routes;

use std::io::Read;

use serde_json::{Value, json};

fn unpacked(path: &std::path::Path) -> String {
    let mut text = String::new();
    flate2::read::MultiGzDecoder::new(std::fs::File::open(path).unwrap()).read_to_string(&mut text).unwrap();
    text
}

/// The path to each place where two values differ. Numbers are compared by value.
fn differences(found: &Value, expected: &Value, path: &str, paths: &mut Vec<String>) {
    match (found, expected) {
        (Value::Object(found), Value::Object(expected)) => {
            for key in found.keys().chain(expected.keys().filter(|key| !found.contains_key(*key))) {
                match found.get(key).zip(expected.get(key)) {
                    Some((found, expected)) => differences(found, expected, &format!("{path}/{key}"), paths),
                    None => paths.push(format!("{path}/{key}")),
                }
            }
        }
        (Value::Array(found), Value::Array(expected)) if found.len() == expected.len() => {
            for (index, (found, expected)) in found.iter().zip(expected).enumerate() {
                differences(found, expected, &format!("{path}/{index}"), paths);
            }
        }
        _ if found == expected || found.as_f64().is_some_and(|number| Some(number) == expected.as_f64()) => {}
        _ => paths.push(path.to_owned()),
    }
}

fn snak(property: &str, datatype: &str, kind: &str, value: Value) -> Value {
    json!({"snaktype": "value", "property": property, "datatype": datatype, "datavalue": {"type": kind, "value": value}})
}

fn time(property: &str, time: &str, precision: u8, calendar: &str, after: u8) -> Value {
    let (time, calendar) = (format!("{time}T00:00:00Z"), format!("http://www.wikidata.org/entity/{calendar}"));
    let value = json!({"time": time, "timezone": 0, "before": 0, "after": after, "precision": precision, "calendarmodel": calendar});
    snak(property, "time", "time", value)
}

fn statement(entity: &str, number: u32, main: Value) -> Value {
    let id = format!("{entity}$00000000-0000-0000-0000-{number:012}");
    json!({"mainsnak": main, "type": "statement", "id": id, "rank": "normal"})
}
