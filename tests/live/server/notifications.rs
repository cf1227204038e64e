//! Web Push, against a stand-in push service on loopback, and the notify command.

use std::sync::mpsc::{self, Receiver};

use base64::prelude::{BASE64_URL_SAFE_NO_PAD as BASE64, Engine};
use live_model::event::{Body, NewEvent};
use p256::ecdsa::signature::Verifier;
use p256::elliptic_curve::sec1::ToEncodedPoint;
use serde_json::{Value, json};

use super::*;

/// A push service and the browser behind it.
pub struct Phone {
    pushes: Receiver<(Vec<tiny_http::Header>, Vec<u8>)>,
    service: String,
    server_key: String,
}

/// The phone has the keys of the example in RFC 8291, appendix A.
const AUTH: &str = "BTBZMqHH6r4Tts7J_aSIgg";

fn phone_key() -> p256::SecretKey {
    p256::SecretKey::from_slice(&BASE64.decode("q1dXpw3UpT5VOmu_cf_v6ih07Aems3njxI-JWgLcM94").unwrap()).unwrap()
}

fn decrypt(body: Vec<u8>) -> Vec<u8> {
    let auth: [u8; 16] = BASE64.decode(AUTH).unwrap().try_into().unwrap();
    web_push_native::decrypt(body, &phone_key(), &auth.into()).unwrap()
}

#[test]
fn the_phone_of_these_tests_decrypts_the_example_of_rfc_8291() {
    let example = "DGv6ra1nlYgDCS1FRnbzlwAAEABBBP4z9KsN6nGRTbVYI_c7VJSPQTBtkgcy27mlmlMoZIIgDll6e3vCYLocInmYWAmS6Tlz\
        AC8wEqKK6PBru3jl7A_yl95bQpu6cVPTpK4Mqgkf1CXztLVBSt2Ks3oZwbuwXPXLWyouBWLVWGNWQexSgSxsj_Qulcy4a-fN";
    assert_eq!(decrypt(BASE64.decode(example).unwrap()), b"When I grow up, I want to be a watermelon");
}

pub fn subscription(endpoint: &str) -> Value {
    let public = BASE64.encode(phone_key().public_key().to_encoded_point(false));
    json!({ "endpoint": endpoint, "expirationTime": null, "keys": { "p256dh": public, "auth": AUTH } })
}

impl Phone {
    /// Its service answers every push with `status`, and with 429 asks for a long pause.
    pub fn subscribe(device: &Client, status: u16) -> Self {
        let (server, (sender, pushes)) = (tiny_http::Server::http("127.0.0.1:0").unwrap(), mpsc::channel());
        let service = format!("http://{}", server.server_addr());
        std::thread::spawn(move || {
            for mut request in server.incoming_requests() {
                let mut body = Vec::new();
                request.as_reader().read_to_end(&mut body).unwrap();
                let _ = sender.send((request.headers().to_vec(), body));
                let mut response = tiny_http::Response::empty(status);
                if status == 429 {
                    response
                        .add_header("Retry-After: Fri, 01 Jan 2100 00:00:00 GMT".parse::<tiny_http::Header>().unwrap());
                }
                let _ = request.respond(response);
            }
        });
        device.post("/api/push", subscription(&format!("{service}/device")));
        Self { pushes, service, server_key: field(&device.get("/api/push"), "key").into() }
    }

    /// Checks the next push as its service would, and decrypts it as its browser would.
    #[track_caller]
    pub fn next(&self) -> Value {
        let (headers, body) = self.pushes.recv_timeout(DEADLINE).unwrap();
        let header = |name| headers.iter().find(|header| header.field.equiv(name)).unwrap().value.as_str();
        assert_eq!([header("Content-Encoding"), header("Urgency")], ["aes128gcm", "high"]);
        assert!(!headers.iter().any(|header| header.field.equiv("Topic")), "Google delays a push that has a topic");
        let (token, key) = header("Authorization").strip_prefix("vapid t=").unwrap().split_once(", k=").unwrap();
        assert_eq!(key, self.server_key);
        let ((signed, signature), decode) = (token.rsplit_once('.').unwrap(), |text| BASE64.decode(text).unwrap());
        let signature = p256::ecdsa::Signature::from_slice(&decode(signature)).unwrap();
        p256::ecdsa::VerifyingKey::from_sec1_bytes(&decode(key))
            .unwrap()
            .verify(signed.as_bytes(), &signature)
            .unwrap();
        let claims: Value = serde_json::from_slice(&decode(signed.split_once('.').unwrap().1)).unwrap();
        let lasts = claims["exp"].as_i64().unwrap() - live_model::clock::now() / 1000;
        assert!(claims["aud"] == self.service && (1..=24 * 3600).contains(&lasts), "{claims}");
        assert!(body.len() <= 4096 && body[16..20] == 4096u32.to_be_bytes());
        let push: Value = serde_json::from_slice(&decrypt(body)).unwrap();
        // A tool call's push is of no use once the call has timed out.
        let longest = if push["request"].is_string() { 8 * 60 } else { 3600 };
        assert!((longest - 300..=longest).contains(&header("TTL").parse().unwrap()), "{push}");
        push
    }
}

fn end_turn(world: &World, session: &str, reply: &str, age: i64) {
    let events = [Body::Reply { text: reply.into() }, Body::TurnEnd].map(NewEvent::new);
    world.store().write(|tx| tx.append(session, events.map(|event| NewEvent { at: event.at - age, ..event }))).unwrap();
}

#[test]
fn a_request_or_a_turn_makes_exactly_one_push_and_history_and_rules_make_none() {
    let world = World::new();
    world.write(world.live_home.join("config.json"), r#"{"notify": "cat >> told; echo \"$LIVE_BODY\" > body"}"#);
    let phone = Phone::subscribe(&world.owner(), 201);
    let script = "for n in 1 2; do live-gate -- echo TOKEN=hunter2; done; touch ruled; sleep 600";
    let _session = world.spawn(&["live", "--title", "Deploy", "sh", "-c", script]);
    let (session, push) = (world.session(), phone.next());
    assert!(field(&push, "title").starts_with("Permission requested") && field(&push, "title").ends_with("Deploy"));
    assert!(field(&push, "body").contains("TOKEN=[masked]") && field(&push, "url").ends_with(&format!("/s/{session}")));
    assert_eq!(push["tag"], world.wait_for_request()["request"]);
    wait_until("the notify command", || world.read(world.home.join("body")).is_some_and(|body| body.contains("echo")));

    // Each push that follows shows that nothing came before it.
    kill_server(&world);
    world.owner().get("/api/me");
    let other = ask(&world, "echo other");
    assert_eq!(phone.next()["tag"], other.request);
    world.live(&["always", field(&push, "tag")]);
    world.wait_for_file("ruled");
    assert_eq!(phone.next()["settled"], push["tag"]);
    end_turn(&world, &session, "replayed", 3_600_000);
    let last = ask(&world, "echo last");
    let later = phone.next();
    assert_eq!([&later["tag"], &later["closes"]], [&json!(last.request), &json!([push["tag"]])]);
    end_turn(&world, &session, "All done", 0);
    let push = phone.next();
    assert_eq!([&push["title"], &push["body"]], ["Finished · Deploy", "All done"]);

    let told =
        wait_for("four lines", || world.read(world.home.join("told")).filter(|told| told.matches('\n').count() >= 4));
    let mut told = Vec::from_iter(json_lines(&told).iter().map(|line| field(line, "kind").to_owned()));
    told.sort();
    assert_eq!(told, ["permission_request", "permission_request", "permission_request", "turn_end"]);
    assert!(phone.pushes.try_recv().is_err());
}

#[test]
fn only_a_request_that_is_shown_whole_and_is_not_high_risk_has_buttons() {
    let world = World::new();
    let phone = Phone::subscribe(&world.owner(), 201);
    let long = format!("make {}", "target ".repeat(30));
    for (command, whole) in [
        ("make test", true),
        ("rm -rf /", false),
        ("make TOKEN=hunter2", false),
        ("make\nmake install", false),
        (&long, false),
    ] {
        let asking = ask(&world, command);
        let push = phone.next();
        assert_eq!(push["request"], asking.request);
        assert_eq!(
            push["buttons"],
            if whole { json!(["allow", "deny", "extend"]) } else { json!(["extend"]) },
            "{command}"
        );
        world.answer_next("deny");
        assert_eq!(phone.next()["settled"], asking.request);
    }
}

#[test]
fn the_tripwire_alerts_with_the_masked_call() {
    let world = World::new();
    let phone = Phone::subscribe(&world.owner(), 201);
    let waiting = ask(&world, "echo gated");
    assert_eq!(phone.next()["tag"], waiting.request);
    let ran = live_store::Change::Ran { call: "unasked".into(), shown: "Bash: TOKEN=hunter2 ./deploy".into() };
    world.store().record(&world.session(), vec![ran]).unwrap();
    // The tripwire also withdraws the request.
    let push = std::iter::repeat_with(|| phone.next()).find(|push| push["settled"].is_null()).unwrap();
    assert!(
        field(&push, "title").starts_with("Alert") && field(&push, "body").contains("TOKEN=[masked] ./deploy"),
        "{push}"
    );
}

#[test]
fn a_push_is_held_while_the_owner_is_at_the_page_or_the_keyboard() {
    let world = World::new();
    let owner = world.owner();
    let phone = Phone::subscribe(&owner, 201);
    let script = "while ! test -e go; do sleep 0.1; done; live-gate -- echo at the page; sleep 600";
    let _watched = world.spawn(&["live", "sh", "-c", script]);
    let watched = world.session();
    let terminal = Tmux::inside(&world);
    terminal.run("live sh -c 'echo ready$?; read line; live-gate -- echo at the keyboard'");
    terminal.wait_for_text("ready0");

    terminal.keys(&["Enter"]);
    owner.post(&format!("/api/sessions/{watched}/presence"), json!({ "visible": true }));
    end_turn(&world, &watched, "seen on the page", 0);
    world.write("go", "");
    let held = world.wait_for_requests(2);
    for _ in &held {
        let push = phone.next();
        let request = held.iter().find(|request| request["request"] == push["tag"]).unwrap_or_else(|| panic!("{push}"));
        assert!(live_model::clock::now() - request["at"].as_i64().unwrap() >= 15_000, "{push} was not held");
    }
}

#[test]
fn a_subscription_ends_when_its_service_or_its_device_does() {
    let world = World::new();
    let [gone, missing, revoked, kept, busy] = [(); 5].map(|()| world.owner());
    let phones = [(&gone, 410), (&missing, 404), (&revoked, 201), (&kept, 503), (&busy, 429)]
        .map(|(device, status)| Phone::subscribe(device, status));
    world.live(&["phone", "--revoke", field(&revoked.get("/api/me"), "id")]);
    let _asking = ask(&world, "true");
    // A service that is only down gets the push again.
    assert_eq!(phones[3].next(), phones[3].next());
    wait_until("the push to be given up", || world.live_log().contains("status 429"));
    assert_eq!(phones[4].pushes.try_iter().count(), 1);
    for device in [&gone, &missing] {
        wait_until("the subscription's end", || device.get("/api/push")["subscribed"] == false);
    }
    assert!(kept.get("/api/push")["subscribed"] == true && phones[2].pushes.try_recv().is_err());
    kept.send("DELETE", "/api/push", Value::Null).ok();
    assert_eq!(kept.get("/api/push")["subscribed"], false);

    kept.send("POST", "/api/push", subscription("file:///device")).refused(400, "endpoint");
    let mut short = subscription(&phones[3].service);
    short["keys"]["auth"] = "AAAA".into();
    kept.send("POST", "/api/push", short).refused(400, "auth");
}
