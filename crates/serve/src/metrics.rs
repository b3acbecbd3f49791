//! Counters, and their text for Prometheus.

use std::collections::BTreeMap;
use std::fmt::Write;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{PoisonError, RwLock};
use std::time::Duration;

use axum::http::StatusCode;

/// The upper bounds of the histogram, in microseconds.
const BUCKETS: [u64; 9] = [10, 100, 1_000, 5_000, 25_000, 100_000, 500_000, 2_500_000, 10_000_000];

#[derive(Default)]
struct Route {
    /// By the first digit of the status.
    responses: [AtomicU64; 6],
    durations: [AtomicU64; BUCKETS.len() + 1],
    nanoseconds: AtomicU64,
}

#[derive(Default)]
pub struct Metrics {
    /// By the route's pattern, never its path, so that requests cannot add series.
    routes: RwLock<BTreeMap<String, Route>>,
    pub store_switches: AtomicU64,
}

impl Metrics {
    /// A page that starts with the counts and durations of requests.
    pub fn page(&self) -> Page {
        let mut page = Page(String::new());
        render_requests(&self.routes.read().unwrap_or_else(PoisonError::into_inner), &mut page);
        page
    }

    pub fn record(&self, pattern: &str, status: StatusCode, duration: Duration) {
        if let Some(route) = self.routes.read().unwrap_or_else(PoisonError::into_inner).get(pattern) {
            let bucket = BUCKETS.partition_point(|&bound| Duration::from_micros(bound) < duration);
            route.responses[usize::from(status.as_u16() / 100).min(5)].fetch_add(1, Relaxed);
            route.durations[bucket].fetch_add(1, Relaxed);
            route.nanoseconds.fetch_add(duration.as_nanos() as u64, Relaxed);
            return;
        }
        self.routes.write().unwrap_or_else(PoisonError::into_inner).entry(pattern.to_owned()).or_default();
        self.record(pattern, status, duration);
    }
}

/// Metrics in Prometheus's text format.
pub struct Page(pub String);

impl Page {
    pub fn family(&mut self, name: &str, kind: &str, help: &str) {
        let _ = writeln!(self.0, "# HELP wikimill_{name} {help}\n# TYPE wikimill_{name} {kind}");
    }

    pub fn sample(&mut self, series: std::fmt::Arguments<'_>, value: impl std::fmt::Display) {
        let _ = writeln!(self.0, "wikimill_{series} {value}");
    }

    pub fn single(&mut self, name: &str, kind: &str, help: &str, value: u64) {
        self.family(name, kind, help);
        self.sample(format_args!("{name}"), value);
    }
}

fn render_requests(routes: &BTreeMap<String, Route>, page: &mut Page) {
    page.family("http_requests_total", "counter", "Responses, by route and class of status.");
    for (name, route) in routes {
        for (class, count) in route.responses.iter().enumerate().skip(2) {
            page.sample(
                format_args!("http_requests_total{{route={name:?},status=\"{class}xx\"}}"),
                count.load(Relaxed),
            );
        }
    }
    page.family("http_request_duration_seconds", "histogram", "Time until a response starts.");
    for (name, route) in routes {
        let bounds = BUCKETS.iter().map(|&bound| (bound as f64 / 1e6).to_string()).chain(["+Inf".into()]);
        let mut total = 0;
        for (bound, count) in bounds.zip(&route.durations) {
            total += count.load(Relaxed);
            page.sample(format_args!("http_request_duration_seconds_bucket{{route={name:?},le={bound:?}}}"), total);
        }
        page.sample(
            format_args!("http_request_duration_seconds_sum{{route={name:?}}}"),
            route.nanoseconds.load(Relaxed) as f64 / 1e9,
        );
        page.sample(format_args!("http_request_duration_seconds_count{{route={name:?}}}"), total);
    }
}
