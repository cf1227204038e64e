//! Counts for Prometheus. They name no member, machine or session.

use std::fmt::Write;
use std::sync::atomic::{AtomicU64, Ordering};

#[derive(Default)]
pub struct Counter(AtomicU64);

impl Counter {
    pub fn add(&self, count: u64) {
        self.0.fetch_add(count, Ordering::Relaxed);
    }
}

macro_rules! metrics {
    ($($name:ident: $help:literal,)*) => {
        #[derive(Default)]
        pub struct Metrics {
            $(pub $name: Counter,)*
        }

        impl Metrics {
            fn counters(&self) -> Vec<(&str, &str, u64)> {
                vec![$((concat!(stringify!($name), "_total"), $help, self.$name.0.load(Ordering::Relaxed))),*]
            }
        }
    };
}

metrics! {
    requests: "HTTP requests to the page and the API.",
    failures: "Requests and links that failed through a fault of the hub or its database.",
    links_opened: "Links that machines have opened.",
    events: "Events that machines have sent.",
    received_bytes: "Bytes that machines have sent.",
    store_microseconds: "Time spent storing what machines have sent, including the wait for a turn.",
    throttled_milliseconds: "Time for which machines over their rate have been held back.",
    calls: "Requests relayed to a machine.",
    pushes: "Notifications that a push service has accepted.",
}

impl Metrics {
    /// In Prometheus's text format.
    pub fn render(&self, links: usize) -> String {
        let counters = self.counters().into_iter().map(|(name, help, value)| (name, help, "counter", value));
        let mut text = String::new();
        for (name, help, kind, value) in
            counters.chain([("links", "Machines linked to this hub now.", "gauge", links as u64)])
        {
            let _ =
                writeln!(text, "# HELP live_hub_{name} {help}\n# TYPE live_hub_{name} {kind}\nlive_hub_{name} {value}");
        }
        text
    }
}
