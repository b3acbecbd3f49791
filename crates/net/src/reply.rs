//! Finds the error in a reply with status 200, which is how MediaWiki's API and many others report one.

use std::io::Read;

use flate2::read::MultiGzDecoder;
use serde_json::Value;
use ureq::Body;
use ureq::http::Response;

use crate::retry::Failure;

const LONGEST_REPLY: u64 = 16 << 20;

/// What shows an error in a reply that is not JSON. PHP prints its warnings before the JSON, and calls it all HTML.
const ERROR_MARKS: [&str; 2] = [r#"{"error"#, "<b>Fatal error</b>"];

/// Reads the whole reply. It fails if the reply cannot be understood, since that might hide an error.
pub fn error_in(response: &mut Response<Body>) -> Result<Option<String>, Failure> {
    let bytes = read_body(response, LONGEST_REPLY)?;
    let bytes = bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&bytes).trim_ascii();
    let is_json_type = response.body().mime_type().is_some_and(|kind| kind.to_ascii_lowercase().ends_with("json"));
    let error = match serde_json::from_slice(bytes) {
        Ok(Value::Array(replies)) => replies.iter().find_map(error_in_json),
        Ok(reply) => error_in_json(&reply),
        Err(_) if bytes.is_empty() => None,
        Err(cause) => {
            let text = String::from_utf8_lossy(bytes);
            if is_json_type || text.starts_with("{\"") {
                return Err(Failure::of_response(response, format!("the reply is not valid JSON ({cause}): {text}")));
            }
            let after_warnings = text.find("{\"").and_then(|at| serde_json::from_str(&text[at..]).ok());
            match after_warnings {
                Some(reply) => error_in_json(&reply),
                None => ERROR_MARKS.iter().find_map(|mark| text.find(mark)).map(|at| text[at..].to_owned()),
            }
        }
    };
    Ok(error.or_else(|| header(response, "mediawiki-api-error").map(str::to_owned)))
}

pub(crate) fn read_body(response: &mut Response<Body>, limit: u64) -> Result<Vec<u8>, Failure> {
    let bytes = response.body_mut().with_config().limit(limit).read_to_vec().map_err(Failure::interrupted)?;
    match &*header(response, "content-encoding").unwrap_or_default().to_ascii_lowercase() {
        "gzip" | "x-gzip" if !bytes.is_empty() => {
            let mut plain = Vec::new();
            match MultiGzDecoder::new(&bytes[..]).take(limit).read_to_end(&mut plain) {
                Ok(_) => Ok(plain),
                Err(cause) => Err(Failure::temporary(format!("the reply is not valid gzip ({cause})"))),
            }
        }
        coding @ ("br" | "compress" | "deflate" | "zstd") if !bytes.is_empty() => {
            Err(Failure::temporary(format!("the reply is compressed with {coding}; have the receiver send it plain")))
        }
        _ => Ok(bytes),
    }
}

fn error_in_json(reply: &Value) -> Option<String> {
    let is_filled = |value: &&Value| match value {
        Value::Null => false,
        Value::Bool(flag) => *flag,
        Value::Number(number) => number.as_u64() != Some(0),
        Value::String(text) => !text.is_empty(),
        Value::Array(members) => !members.is_empty(),
        Value::Object(members) => !members.is_empty(),
    };
    let error = [&reply["error"], &reply["errors"]].into_iter().find(is_filled);
    let says_failed = reply["ok"] == false || reply["success"] == false || reply["status"] == "error";
    error.or(rate_limit_in(&reply["warnings"])).or(says_failed.then_some(reply)).map(Value::to_string)
}

/// MediaWiki only warns when a rate limit made it leave part of the work undone.
fn rate_limit_in(warnings: &Value) -> Option<&Value> {
    match warnings {
        Value::Array(warnings) => warnings.iter().find(|warning| warning["code"] == "ratelimited"),
        // The default format has no codes, only English text for each module.
        Value::Object(modules) => modules.values().find(|text| text.to_string().contains("exceeded your rate limit")),
        _ => None,
    }
}

pub(crate) fn header<'a, B>(response: &'a Response<B>, name: &str) -> Option<&'a str> {
    response.headers().get(name)?.to_str().ok()
}

#[cfg(test)]
mod tests {
    use std::io::Write;

    use super::*;

    fn is_success(kind: &str, coding: &str, body: &[u8]) -> bool {
        let body = Body::builder().mime_type(kind).data(body);
        let mut response = Response::builder().header("content-encoding", coding).body(body).unwrap();
        matches!(error_in(&mut response), Ok(None))
    }

    #[test]
    fn a_damaged_error_is_still_an_error() {
        for body in [
            &b"<b>Warning</b>: x<br />\n{\"error\":{\"code\":\"readonly\"}}"[..],
            b"Notice: x {\"error\":\"caf\xe9",
            b"{\"error\":\"caf\xe9\"}",
            br#"{"error":"\ud800"}"#,
            br#"{"purge":[{"ti"#,
            br#"[{"error":"x"}]"#,
            b"<br /><b>Fatal error</b>: out of memory",
            br#"{"warnings":{"purge":{"*":"You've exceeded your rate limit. Please wait."}}}"#,
            br#"{"warnings":{"purge":{"warnings":"You've exceeded your rate limit."}}}"#,
        ] {
            for kind in ["application/json", "text/html"] {
                assert!(!is_success(kind, "identity", body), "{kind} {}", body.escape_ascii());
            }
        }
        assert!(!is_success("application/problem+json", "identity", b"done"));
        assert!(is_success("text/html", "identity", b"Notice: x {\"purge\":[]}"));
        assert!(is_success("application/json", "identity", b""));
        assert!(is_success("application/json", "identity", br#"{"warnings":{"main":{"*":"Unrecognized: x"}}}"#));
    }

    #[test]
    fn a_compressed_reply_is_read_or_refused() {
        for (body, expected) in [(r#"{"error":"x"}"#, false), ("{}", true)] {
            let mut encoder = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
            encoder.write_all(body.as_bytes()).unwrap();
            let packed = encoder.finish().unwrap();
            assert_eq!(is_success("text/plain", "gzip", &packed), expected);
            assert!(!is_success("text/plain", "br", &packed));
        }
    }
}
