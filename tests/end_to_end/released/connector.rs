//! The connector's replies, and the checkpoints that Flow stores for it.

use itertools::Itertools;
use serde_json::{Value, json};

use super::shop::{self, LINES, Shop};
use crate::support::capture::Capture;
use crate::support::flow::{CODECS, Codec, Request, failure};

pub fn trials() -> Vec<libtest_mimic::Trial> {
    itertools::concat([
        shop::trials(&name_of!(replies_hold), replies_hold),
        shop::trials(&name_of!(checkpoints_are_resumed), checkpoints_are_resumed),
    ])
}

fn lines(replies: &[Value]) -> String {
    replies.iter().join("\n") + "\n"
}

fn capture_of(shop: &Shop, tables: &str) -> Capture {
    let bindings = shop.run(&format!("discover --table-pattern {tables}")).bindings();
    Capture::new(shop.engine, shop.config.clone(), &bindings.0)
}

fn replies_hold(shop: &Shop) {
    let capture = capture_of(shop, "customers|visits");
    let resources = capture.bindings.iter().map(|it| it["resourceConfig"].clone()).collect_vec();
    let mut config = shop.config.clone();
    config["historyMode"] = true.into();
    config["discoveryFilters"] = json!({"table_patterns": ["visits"]});
    let requests = [
        Request::Spec,
        Request::Discover(config.clone()),
        Request::Validate(config, resources),
        Request::Apply,
        capture.request(),
    ];
    for codec in CODECS {
        let mut replies = codec.decode(&codec.converse(shop.engine, &requests).succeeded().stdout);
        // The protocol has always allowed these between the others.
        replies.retain(|reply| reply.get("sourcedSchema").is_none());
        shop.recordings.hold("replies.jsonl", &lines(&replies));
    }

    let refused = Codec::Json.converse(shop.engine, &[Request::Discover(json!({}))]);
    failure(&refused);
    shop.recordings.hold("failure.jsonl", &refused.stderr);
}

fn checkpoints_are_resumed(shop: &Shop) {
    let mut whole = capture_of(shop, "order_lines");
    whole.run(1);
    shop.recordings.hold("unfinished.json", &whole.state.to_string());
    let sent = whole.documents[0].len();
    whole.run(usize::MAX);
    shop.recordings.hold("finished.json", &whole.state.to_string());
    assert!(0 < sent && sent < LINES && whole.documents[0].len() == LINES);

    for name in ["unfinished.json", "finished.json"] {
        for state in shop.recordings.read(name) {
            let mut resumed =
                Capture { state: state.parse().unwrap(), ..capture_of(shop, "order_lines") };
            let rows = resumed.state["bindings"]["order_lines"]["rows"].as_u64().unwrap();
            resumed.run(usize::MAX);
            assert_eq!(resumed.documents[0], whole.documents[0][usize::try_from(rows).unwrap()..]);
        }
    }
}
