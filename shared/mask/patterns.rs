//! Secrets with a shape of their own: keys with a known start, and logins in URLs and headers.

use std::ops::Range;
use std::sync::OnceLock;

use regex_lite::Regex;

pub struct Pattern {
    /// One of these is in every match, in lower case. They spare most lines the regular expression.
    cues: &'static [&'static str],
    /// The secret is the group that took part in the match, or else the whole match.
    regex: &'static str,
    /// A line that must match, with the secret between `<` and `>`. A `·` is left out: it keeps scanners quiet.
    /// `‹` and `›` stand for angle brackets.
    #[cfg_attr(not(test), expect(dead_code, reason = "the tests check each pattern against its sample"))]
    pub sample: &'static str,
}

const fn pattern(cues: &'static [&'static str], regex: &'static str, sample: &'static str) -> Pattern {
    Pattern { cues, regex, sample }
}

/// Stands in for what a title or summary has cut from a key, so that the key's pattern still finds its start.
const CUT_REST: &str = "A0A0A0A0A0A0A0A0A0A0A0A0A0A0A0A0.A0A0A0A0A0A0A0A0";
/// A secret that is longer than this before its cut matches as it is.
const MAX_CUT_BYTES: usize = 80;

#[rustfmt::skip]
pub const PATTERNS: &[Pattern] = &[
    // Our own, whole or in pieces.
    pattern(&["lv_"], r"[a-z2-7]{0,8}(?:Lv_[a-z2-7]{0,8})+", "http://127.0.0.1:1/#code=<Lv_abcd2345Lv_efgh67abLv_ij>"),
    // Keys that announce themselves.
    pattern(&["sk-"], r"\bsk-[\w-]{20,}", "use <sk-·ant-api03-R2d2C3poBb8R2d2C3poBb8> here"),
    pattern(&["k_live_", "k_test_", "whsec_"], r"\b(?:[sr]k_(?:live|test)|whsec)_\w{16,}", "<sk_·live_R2d2C3poBb8R2d2C3po>"),
    pattern(&["ghp_", "gho_", "ghu_", "ghs_", "ghr_", "github_pat_"], r"(?:gh[pousr]|github_pat)_\w{20,}", "<ghp_·R2d2C3poBb8R2d2C3poBb8R2d2C3poBb8R2d>"),
    pattern(&["glpat-"], r"glpat-[\w.-]{20,}", "<glpat-·R2d2C3poBb8R2d2C3poB>"),
    pattern(&["akia", "asia"], r"\b(?:AKIA|ASIA)[A-Z0-9]{16}", "id <AKIA·R2D2C3POBB8R2D2C>"),
    pattern(&["aiza"], r"AIza[\w-]{30,}", "<AIza·SyR2d2C3poBb8R2d2C3poBb8R2d2C3poBb8>"),
    pattern(&["ya29.", "gocspx-"], r"(?:ya29\.|GOCSPX-)[\w.-]{20,}", "<ya29.·R2d2C3poBb8R2d2C3poBb8>"),
    pattern(&["xox", "xapp-"], r"(?:xox[a-z]|xapp)-[\w-]{10,}", "<xoxb-·1234567890-R2d2C3poBb8>"),
    pattern(&["hooks.slack.com", "/api/webhooks/"], r"(?:hooks\.slack\.com/\w+|/api/webhooks)/([\w/-]{20,})", "https://hooks.slack.com/services/<T0·00/B000/R2d2C3poBb8R2d2>"),
    pattern(&["npm_", "hf_", "gsk_", "xai-", "dop_v1_"], r"\b(?:npm_|hf_|gsk_|xai-|dop_v1_)[A-Za-z0-9]{30,}", "<npm_·R2d2C3poBb8R2d2C3poBb8R2d2C3poBb8R2d>"),
    pattern(&["pypi-", "tskey-", "age-secret-key-"], r"(?:pypi-Ag|tskey-|AGE-SECRET-KEY-)[\w-]{20,}", "<tskey-·auth-R2d2C3poBb8R2d2C3po>"),
    pattern(&["sg."], r"\bSG\.[\w-]{16,}\.[\w-]{16,}", "<SG.·R2d2C3poBb8R2d2C3po.R2d2C3poBb8R2d2C3po>"),
    pattern(&["eyj"], r"\beyJ[\w-]{8,}\.[\w.-]{8,}", "jwt <eyJ·hbGciOiJIUzI1NiJ9.eyJzdWIiOiIxIn0.R2d2C3poBb8>"),
    // Secrets known by where they stand. A summary may end, with `…`, before the `@`.
    pattern(&["://"], r#"://[^\s/:@"']*:([^\s/"']+)[@…]"#, "postgres://app:<p@ss:w0rd>@db.example/app"),
    pattern(&["@tcp(", "@unix("], r#"\w:([^\s:"']+)@(?:tcp|unix)\("#, "app:<swordfish>@tcp(db:3306)/app"),
    pattern(&["oracle:", "sqlplus"], r"(?:oracle:\w+:|sqlplus(?: -\w+)* )\w+/([^\s@]+)", "sqlplus app/<swordfish>@db"),
    pattern(&["values"], r"(?i)(?:passw|secret|token|api_?key)[^()]*\) *values *\(([^)]+')", "INSERT INTO users (password) VALUES (<'swordfish'>)"),
    pattern(&["://"], r"://([\w-]{20,})[@…]", "https://<R2d2C3poBb8R2d2C3poBb8>@git.example/repo"),
    pattern(&["authorization", "cookie"], r#"(?i)(?:authorization["']?\s*[:=]\s*["']?(?:bearer|basic|token)|\bcookie:)\s+([^\s"'$][^"']*)"#, "-H 'Authorization: Basic <dXNlcjpwYXNz>'"),
    pattern(&["bearer"], r"(?i)\bbearer\s+([\w.~+/=-]{20,})", "Bearer <R2d2C3poBb8R2d2C3poBb8>"),
    pattern(&["auth"], r#"(?:"auth": ?"|\b_auth(?:Token)? ?= ?)([\w+/=-]{8,})"#, r#"{"auth": "<dXNlcjpwYXNz>"}"#),
    pattern(&["login"], r"\blogin +\S+ +password +(\S+)", "machine git.example login app password <swordfish>"),
];

/// For each of a cue's first three bytes, the patterns that have a cue with that byte there, as bits. With it, one
/// pass over a line rules out nearly every pattern.
static CUE_BYTES: [[u32; 256]; 3] = {
    let (mut table, mut pattern) = ([[0; 256]; 3], 0);
    while pattern < PATTERNS.len() {
        let (cues, mut at) = (PATTERNS[pattern].cues, 0);
        while at < 3 * cues.len() {
            table[at % 3][cues[at / 3].as_bytes()[at % 3] as usize] |= 1 << pattern;
            at += 1;
        }
        pattern += 1;
    }
    table
};

/// Where the secrets in one line are. The ranges may overlap.
pub fn find(line: &str) -> Vec<Range<usize>> {
    let mut secrets = find_whole(line);
    for (cut, _) in line.match_indices('…') {
        let from = line.ceil_char_boundary(cut.saturating_sub(MAX_CUT_BYTES));
        let completed = find_whole(&format!("{}{CUT_REST}", &line[from..cut]));
        secrets.extend(completed.iter().filter(|found| from + found.end > cut).map(|found| from + found.start..cut));
    }
    secrets.retain(|secret| !secret.is_empty());
    secrets
}

fn find_whole(line: &str) -> Vec<Range<usize>> {
    static COMPILED: [OnceLock<Regex>; PATTERNS.len()] = [const { OnceLock::new() }; PATTERNS.len()];
    let lower = line.to_ascii_lowercase();
    let (mut likely, [first, second, third]) = (0, &CUE_BYTES);
    for [a, b, c] in lower.as_bytes().array_windows() {
        likely |= first[*a as usize] & second[*b as usize] & third[*c as usize];
    }
    let likely = PATTERNS.iter().zip(&COMPILED).enumerate().filter(|(index, _)| likely >> index & 1 == 1);
    let cued = likely.map(|(_, both)| both).filter(|(pattern, _)| pattern.cues.iter().any(|cue| lower.contains(cue)));
    cued.flat_map(|(pattern, compiled)| pattern.find(compiled.get_or_init(|| pattern.compile()), line)).collect()
}

impl Pattern {
    pub fn compile(&self) -> Regex {
        Regex::new(self.regex).expect("the tests compile every pattern")
    }

    pub fn find(&self, compiled: &Regex, line: &str) -> Vec<Range<usize>> {
        let secrets = compiled.captures_iter(line).filter_map(|found| found.iter().flatten().last());
        secrets.map(|secret| secret.range()).collect()
    }
}
