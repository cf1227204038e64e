use base64::prelude::*;
use fastrand::Rng;
use serde_json::json;

use super::environment::Known;
use super::patterns::PATTERNS;
use super::rates::{KINDS, TUNED, planted, shows};
use super::{MASK, Masker, credentials, json, text};
use live_model::call::{Action, Call};
use live_model::event::{Body, Event, NewEvent, Span};
use live_model::rule::{Offer, Rule};
use live_model::secret;

/// A sample's line, and the secret in it.
fn unmarked(sample: &str) -> (String, String) {
    let sample = sample.replace('·', "");
    (
        sample.replace(['<', '>'], "").replace('‹', "<").replace('›', ">"),
        sample.split(['<', '>']).nth(1).unwrap().to_owned(),
    )
}

fn event(body: Body) -> Event {
    Event { session: "s".into(), seq: 1, at: 0, content: NewEvent::new(body).content }
}

/// The rows as a guest gets them, each from an event of its own.
fn masked_rows<'a>(rows: impl IntoIterator<Item = &'a str>) -> Vec<String> {
    let mut masker = Masker::default();
    let row = |text: &str| match masker.event(&event(Body::Output { text: text.into(), spans: vec![] })) {
        Ok(Event { content: live_model::event::Content { body: Body::Output { text, .. }, .. }, .. }) => text,
        other => panic!("{other:?}"),
    };
    rows.into_iter().map(row).collect()
}

fn wrapped(text: &str, width: usize) -> Vec<&str> {
    text.as_bytes().chunks(width).map(|row| str::from_utf8(row).unwrap()).collect()
}

#[test]
fn each_pattern_finds_the_secret_in_its_sample() {
    for pattern in PATTERNS {
        let (line, secret) = unmarked(pattern.sample);
        let found: Vec<_> = pattern.find(&pattern.compile(), &line).into_iter().map(|range| &line[range]).collect();
        assert_eq!(found, [&secret], "{line}");
        assert_eq!(text(&line), line.replace(&secret, MASK));
    }
}

#[test]
fn ordinary_text_is_left_alone() {
    let ordinary = "let token = lexer.next_token();\n    password: String,\nexport API_KEY=$API_KEY\n\
        https://example.com:8080/a@b\ngit checkout task-management-for-the-new-dashboard\n\
        sha256:e3b0c44298fc1c149afbf4c8996fb92427ae41e4649b934ca495991b7852b855\n[████████████        ] 60%\n\
        Counting tokens…\nconst MAX_KEY: usize = 3;\nprintf 'a key\\n' 100%20\n▀▀▀▀▀▀▀▀▀▀▀▀▀▀▀▀▀▀▀▀\nmax_tokens=4096\n-----BEGIN PUBLIC KEY-----\r\n";
    assert_eq!(text(ordinary), ordinary);
    assert_eq!(text("TOKEN=abc\nPATH_2=/bin\nDone"), "TOKEN=[masked]\nPATH_2=/bin\nDone");
}

#[test]
fn no_sample_survives_in_random_surroundings() {
    let mut rng = Rng::with_seed(1);
    let pieces =
        ["é", "word", "\n", "│", "▀▄█ ", "\"", "BEGIN ", "END ", "PRIVATE KEY", "-----", "\t", "=", "😀", "…", "Lv_"];
    let pieces =
        [&pieces[..], &["\x1b[1;31m", "\\n", "%3D", "sk-", "token: ", "\n[… 9 bytes left out by live …]\n"]].concat();
    for _ in 0..1500 {
        let mut noise = || (0..rng.usize(..8)).map(|_| pieces[rng.usize(..pieces.len())]).collect::<String>();
        let (before, after) = (noise(), noise());
        let (line, secret) = unmarked(PATTERNS[rng.usize(..PATTERNS.len())].sample);
        let masked = text(&format!("{before} {line} {after}"));
        assert!(!masked.contains(&secret), "{masked}");
    }
}

#[test]
fn our_own_secrets_are_masked_however_a_terminal_wraps_them() {
    let token = "Lv_abcd2345Lv_efgh67abLv_ijklmnopLv_qrstuvwx";
    assert_eq!(text(&secret::new().unwrap()), MASK);
    for (indent, width) in (0..20).flat_map(|indent| (20..70).map(move |width| (indent, width))) {
        let link = format!("{}http://127.0.0.1:20000/#code={token}", "-".repeat(indent));
        // Each row alone, as when a full-screen program redraws them out of order.
        let shown: String = wrapped(&link, width).into_iter().map(text).collect();
        let whole_groups = token.split(secret::MARK).skip(1).filter(|group| shown.contains(group)).count();
        assert!(whole_groups <= 1, "{shown}");
    }
}

#[test]
fn a_key_that_wraps_is_masked_on_its_later_rows() {
    let mut rng = Rng::with_seed(2);
    for _ in 0..200 {
        let body: String = (0..95).map(|_| rng.alphanumeric()).collect();
        let line = format!("{} sk-ant-{body}Z9", "x".repeat(rng.usize(..40)));
        let shown = masked_rows(wrapped(&line, rng.usize(30..100))).concat();
        assert!(wrapped(&body[20..], 5).iter().all(|piece| !shown.contains(piece)), "{shown}");
    }
}

#[test]
fn private_keys_are_masked_across_rows_in_diffs_and_on_one_line() {
    let mut rng = Rng::with_seed(3);
    for _ in 0..100 {
        let body = BASE64_STANDARD.encode((0..rng.usize(48..400)).map(|_| rng.u8(..)).collect::<Vec<_>>());
        let lines = wrapped(&body, rng.usize(20..71));
        let key = format!("-----BEGIN RSA {0}-----\n{1}\n-----END RSA {0}-----", "PRIVATE KEY", lines.join("\n"));
        let forms = [
            masked_rows(key.lines().chain(["after"])).join("\n"),
            text(&format!("+{}\nafter", key.replace('\n', "\n+"))),
            text(&format!("{key:?} after")),
        ];
        for shown in forms {
            assert!(lines.iter().all(|line| line.len() < 6 || !shown.contains(line)), "{shown}");
            assert!(shown.ends_with("after"), "{shown}");
        }
    }
    let middle = "MC4CAQAwBQYDK2VwBCIEIR2d2C3poBb8R2d2C3poBb8R2d2C3poBb8R2d2C3poBb";
    assert_eq!(text(&format!("-{middle}\n+{middle}\n+R2d2Cw==\nDone")), "-[masked]\n+[masked]\n+[masked]\nDone");
}

#[test]
fn a_qr_code_loses_every_row() {
    let code = qrcode::QrCode::new(secret::new().unwrap()).unwrap();
    let drawn = code.render::<qrcode::render::unicode::Dense1x2>().quiet_zone(false).build();
    let rows = masked_rows(drawn.lines());
    // The last row is half a row of the code, which its other rows are needed to read.
    assert!(rows[..rows.len() - 1].iter().all(|row| row == MASK), "{rows:#?}");
}

#[test]
fn every_string_of_an_event_is_masked() {
    let input = json!({"env": {"DB_PASSWORD": "a b"}, "argv": ["login", "--token", "plain", "x"], "Lv_abcd2345": 1});
    let call = Body::ToolCall { call: "c".into(), tool: "t".into(), summary: "TOKEN=abc".into(), input };
    let masked = serde_json::to_value(Masker::default().event(&event(call)).unwrap()).unwrap();
    assert_eq!(masked["summary"], "TOKEN=[masked]");
    assert_eq!(
        masked["input"],
        json!({"env": {"DB_PASSWORD": MASK}, "argv": ["login", "--token", MASK, "x"], MASK: 1})
    );

    let spans = vec![Span { start: 6, end: 9, sgr: "1".into() }];
    let masked = Masker::default().event(&event(Body::Output { text: "TOKEN=abc".into(), spans })).unwrap();
    assert_eq!(masked.content.body, Body::Output { text: "TOKEN=[masked]".into(), spans: vec![] });
    assert_eq!(Masker::default().unfinished_text("the key is sk-ant-R2d2"), "the key is ");
}

/// Keys with a known start, each with a random rest.
fn random_key(rng: &mut Rng) -> (&'static str, String) {
    let (start, length) =
        rng.choice([("sk-ant-", 90), ("ghp_", 36), ("AKIA", 16), ("xoxb-", 40), ("AIza", 35)]).unwrap();
    (start, (0..length).map(|_| rng.alphanumeric().to_ascii_uppercase()).collect())
}

#[test]
fn no_part_of_a_key_survives_being_cut_coloured_or_escaped() {
    let mut rng = Rng::with_seed(4);
    for _ in 0..400 {
        let (start, rest) = random_key(&mut rng);
        let line = format!("{} {start}{rest} {}", "x".repeat(rng.usize(..60)), "y".repeat(rng.usize(..60)));
        let forms = [
            live_model::text::one_line(&line, rng.usize(1..line.len())),
            live_model::text::shorten(&line, rng.usize(2..line.len())),
            format!("\x1b[01;31m\x1b[K{start}\x1b[m\x1b[K{rest}"),
            json!(format!("first\n{start}{rest}")).to_string(),
            format!("next=%22{start}{rest}%22"),
        ];
        for shown in forms.map(|form| text(&form)) {
            assert!(wrapped(&rest, 4).iter().all(|piece| piece.len() < 4 || !shown.contains(piece)), "{shown}");
        }
    }
}

#[test]
fn a_secret_known_by_its_place_in_the_input_is_in_no_other_field() {
    let inputs = [
        json!({"argv": ["curl", "-u", "admin:swordfish", "https://example.com"]}),
        json!({"argv": ["mysql", "-pa swordfish", "app"]}),
        json!({"env": [{"value": "swordfish", "name": "DB_PASS"}]}),
        json!({"credentials": {"user": "a", "word": "swordfish"}, "password": 4711}),
    ];
    for input in inputs {
        let action = Action::Other { subject: String::new() };
        let call = Call { id: "c".into(), tool: "t".into(), input, action, cwd: "/".into(), subagent: None };
        let rule = Rule::SameInput {
            tool: "t".into(),
            digest: live_model::text::digest(call.input.to_string()),
            cwd: "/".into(),
        };
        let asked = json!({
            "kind": "permission_request", "request": "r", "call": "c", "tool": "t", "summary": call.summary(),
            "input": call.input, "action": call.action, "cwd": "/", "high_risk": false, "risks": [],
            "offers": [Offer { label: call.summary(), rule }], "expires_at": 0,
        });
        for body in [call.event().content.body, serde_json::from_value(asked).unwrap()] {
            let shown = serde_json::to_string(&Masker::default().event(&event(body)).unwrap()).unwrap();
            assert!(["swordfish", "4711", "digest"].iter().all(|secret| !shown.contains(secret)), "{shown}");
        }
    }
}

#[test]
fn a_masked_request_has_no_parts_or_suggestion_and_another_keeps_them() {
    let shown = |command: &str, part: &str| {
        let rule = Rule::Command { command: command.into(), cwd: "/".into(), unsandboxed: false };
        let asked = json!({
            "kind": "permission_request", "request": "r", "call": "c", "tool": "Bash", "summary": command,
            "input": {"command": command}, "action": {"type": "command", "command": command, "unsandboxed": false},
            "cwd": "/", "high_risk": false, "risks": [], "offers": [Offer { label: command.into(), rule }],
            "suggested": 0, "parts": [{"start": 6, "end": command.len(), "why": format!("`{part}` is unknown")}],
            "expires_at": 0,
        });
        serde_json::to_value(Masker::default().event(&event(serde_json::from_value(asked).unwrap())).unwrap()).unwrap()
    };
    let masked = shown("ls && login --password swordfish", "swordfish");
    assert!(!masked.to_string().contains("swordfish"), "{masked}");
    assert_eq!([&masked["parts"], &masked["suggested"], &masked["offers"]], [&json!(null), &json!(null), &json!([])]);
    let whole = shown("ls && login", "login");
    assert_eq!([&whole["parts"][0]["start"], &whole["suggested"]], [6, 0]);
}

#[test]
fn a_value_is_masked_by_its_key_flag_or_neighbour_in_any_syntax() {
    let (mut rng, mut missed) = (Rng::with_seed(5), Vec::new());
    for (shape, (_, make)) in TUNED.lines().flat_map(|shape| KINDS.map(|kind| (shape, kind))) {
        let secret = make(&mut rng);
        let source = planted(shape, &secret);
        for form in [
            source.clone(),
            format!("+{}", source.replace('\n', "\n+")),
            format!("-{}", source.replace('\n', "\n-")),
            source.replace('\n', "\r\n") + "\r\n",
        ] {
            missed.extend(Some(text(&form)).filter(|shown| shows(shown, &secret)));
        }
    }
    assert!(missed.is_empty(), "{missed:#?}");
    let pair = ["- name: DB_PASS", "  value: swordfish", "- name: DB_HOST", "  value: db"];
    assert_eq!(masked_rows(pair), [pair[0], "  value: [masked]", pair[2], pair[3]]);
    assert_eq!(text("passphrase: correct horse battery"), "passphrase: [masked]");
}

#[test]
fn code_that_handles_secrets_and_harmless_tokens_stay_readable() {
    let lines = [
        "self.password = password",
        "password = os.environ[\"DB_PASSWORD\"]",
        "connect(user=user, password=config.password)",
        "def login(name: str, password: str = None):",
        "print(\"token: \" + token + \"!\")",
        "password_file = \"secrets.txt\"",
        "fields = [\"password\", \"username\"]",
        "password: ${{ secrets.DB_PASSWORD }}",
        "{ key: \"name\", sort_key: \"created_at\", max_tokens: 4096 }",
        "password: The password of the account",
        "docker run -u 1000:1000 -p 8080:80 app && mkdir -p build",
        "PWD=/home/me/app",
        "commit 9fceb02d0ae598e95dc970b74767f19372d61af8",
        "/tmp/job-5b1e7c52-90d4-4f0e-8a37-2c6f1d9be804/x86_64-unknown-linux-gnu/libserde-1949cf8c6b5b557f.rlib",
        "\"integrity\": \"sha512-S7LmUoguRQsq3IHIZ0Xhm5jjCDqH6uUQbumuj5CnrIFDk+RyBW/dWuqzEiV4mPaB==\"",
        "checksum = \"e3b0c44298fc1c149afbf4c8996fb92427ae41e4649b934ca495991b7852b855\"",
        "e3b0c44298fc1c149afbf4c8996fb92427ae41e4649b934ca495991b7852b855  empty.txt",
        "XMLHttpRequestUpload getElementsByTagNameNS",
    ];
    assert_eq!(lines.map(text), lines);
}

#[test]
fn a_random_token_needs_no_name() {
    assert_eq!(text("GET /hooks/q7Zx2KpV9wLm4TfB8nRc/status"), "GET /hooks/[masked]/status");
    assert_eq!(text("DB_X=q7Zx2KpV9wLm4TfB8nRc"), "DB_X=[masked]");
    assert_eq!(text("use 8e73b0f7da0e6452c810f32b809079e5 or xK9#mP2$vL8@qR5w"), "use [masked] or [masked]");
}

#[test]
fn lines_of_a_credentials_file_are_masked_in_searches_diffs_and_edits() {
    assert_eq!(text("./.env:3:A=plain\nsrc/a.rs:3:A=plain"), "./.env:[masked]\nsrc/a.rs:3:A=plain");
    let diff = |path: &str, line: &str| format!("--- a/{path}\n+++ b/{path}\n@@ -1 +1 @@\n+{line}\n");
    assert_eq!(
        text(&(diff(".env", "A=plain") + &diff("a.rs", "A=plain"))),
        diff(".env", MASK) + &diff("a.rs", "A=plain")
    );
    let write = json!({"file_path": "/p/.env", "content": "A=plain"});
    assert_eq!(json::all(write, &Known::default()), json!({"file_path": "/p/.env", "content": MASK}));
}

#[test]
fn a_call_reads_credentials_by_a_path_or_a_command_that_prints_them() {
    let reads = |command: &str| credentials::are_read_by(&json!({"command": command, "description": "see .env"}));
    let reading = ["cat .env", "python -c \"print(open('.env').read())\"", "ls; gh auth token", "echo $DB_PASS"];
    let others = ["cat .env.example", "grep -r process.env src", "gh auth status", "echo $PWD"];
    assert_eq!((reading.map(reads), others.map(reads)), ([true; 4], [false; 4]));
}

#[test]
fn no_mix_of_syntax_panics() {
    let mut rng = Rng::with_seed(6);
    let pieces = Vec::from_iter(
        "password|name|value|auth|-p|-u|mysql|echo|-stdin|é|語| | |\n|\n  |:|=|\"|'|`|\\|\\n|(|[|<|>|</|,|;|&|…|%22|\x1b[m|a1|$|- "
            .split('|'),
    );
    for _ in 0..4000 {
        let source = String::from_iter((0..rng.usize(..24)).map(|_| pieces[rng.usize(..pieces.len())]));
        assert_eq!(text(&source).matches('\n').count(), source.matches('\n').count(), "{source:?}");
    }
}

#[test]
fn a_command_of_several_lines_is_masked_in_its_summary_too() {
    let command = "cat > app.yml <<E\ncredentials:\n  word: swordfish\nE";
    let (input, action) =
        (json!({"command": command}), Action::Command { command: command.into(), unsandboxed: false });
    let call = Call { id: "c".into(), tool: "t".into(), input, action, cwd: "/".into(), subagent: None };
    let shown = serde_json::to_value(Masker::default().event(&event(call.event().content.body)).unwrap()).unwrap();
    assert_eq!(shown["summary"], "cat > app.yml <<E ⏎ credentials: ⏎ word: [masked] ⏎ E");
    assert_eq!(text("cat <<E ⏎ requirepass swordfish ⏎ E"), "cat <<E ⏎ requirepass [masked] ⏎ E");
}

#[test]
fn every_text_of_a_search_a_fetch_and_an_mcp_call_is_masked() {
    let secret = "DB_PASSWORD=swordfish";
    let actions = [
        Action::Search {
            path: secret.into(),
            pattern: secret.into(),
            prints_files: true,
            globs: Vec::new(),
            skips_ignored: false,
        },
        Action::Fetch { url: "https://admin:swordfish@example.com/".into() },
        Action::Mcp { server: secret.into(), tool: secret.into(), subject: secret.into() },
    ];
    for action in actions {
        let shown = format!("{:?}", json::all(json!(action), &Known::default()));
        assert!(shown.contains(MASK) && !shown.contains("swordfish"), "{shown}");
    }
}

#[test]
fn a_call_reads_credentials_by_the_name_of_a_file_a_field_or_a_variable() {
    #[rustfmt::skip]
    let reading = [
        "cat /run/secrets/db", "cat db_password.txt", "sudo /bin/cat secrets.yaml", "cat ~/.my.cnf",
        "cat terraform.tfvars", "cat .dev.vars", "kubectl get secret/db -o json | base64 -d", "pass db/prod",
        "/usr/local/bin/op read op://a/b/c", "terraform output -raw db", "docker exec db printenv MYSQL_ROOT_PASSWORD",
        "jq -r .password config.json", "/project/config/secrets.yaml",
    ];
    #[rustfmt::skip]
    let others = [
        "cat src/token.rs", "/project/src/password.py", "rg password src", "password", "jq .name package.json",
        "docker exec db printenv HOME", "cat README.md", "pass",
    ];
    for command in reading.into_iter().chain(others) {
        assert_eq!(credentials::are_read_by(&json!({"input": command})), reading.contains(&command), "{command}");
    }
}
