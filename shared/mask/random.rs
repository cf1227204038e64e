//! Finding tokens that look random. Words and names are made of few of the possible pairs of characters.

use std::ops::Range;

/// The letters that often follow `a`, `b` and so on. They make up 97% of the pairs in Rust crates' words.
#[rustfmt::skip]
const FOLLOWERS: [&str; 26] = [
    "bcdfgiklmnprstuvy", "aeilorsuy", "acehiklorstu", "adeilorsu", "abcdefgilmnpqrstvwxy", "aefilortuy", "aehilnorsu",
    "aeiortu", "abcdefgklmnoprstvxz", "e", "eis", "adefilostuy", "abeimopsu", "acdefgiklnostuvy",
    "abcdfgiklmnoprstuvw", "aehiloprstuy", "u", "acdefgiklmnorstuvy", "acehiklmopstuy", "acdehiloprstuy",
    "abcdefgilmnprst", "aeio", "aehinors", "aceipt", "inpst", "e",
];
const MIN_TOKEN_BYTES: usize = 16;
const MIN_PASSWORD_BYTES: usize = 12;
/// The sum of [`oddity`] from which a range counts as random.
const RANDOM: i32 = 14;
/// Few names are both long and have digits, so less will do for those.
const RANDOM_WITH_DIGITS: i32 = 10;
/// Shorter hexadecimal is an address, a colour, a short commit id or a build's suffix.
const MIN_HEX_DIGITS: usize = 24;
const COMMIT_DIGITS: usize = 40;
const UUID: &[u8] = b"00000000-0000-0000-0000-000000000000";
const PASSWORD_SYMBOLS: &[u8] = b"!@#$%^&*";
/// What an integrity hash, an id of a model's API or a temporary folder of macOS starts with, in lower case.
#[rustfmt::skip]
const HARMLESS_STARTS: &[&str] = &[
    "sha1-", "sha256-", "sha384-", "sha512-", "toolu_", "call_", "msg_", "req_", "resp_", "chatcmpl-",
    "/var/folders/", "/private/var/folders/",
];
/// The same for what stands just before one.
const HARMLESS_LABELS: &[&str] = &["sha256:", "sha256=", "sha512:", "h1:"];
/// On a line with one of these, hexadecimal is a digest.
const DIGEST_WORDS: &[&str] =
    &["sha1", "sha2", "sha3", "sha5", "sha-", "md5", "hash", "checksum", "sum ", "digest", "etag", "blake"];

pub fn find(line: &str) -> Vec<Range<usize>> {
    let mut secrets = Vec::new();
    let mut has_digests = None;
    let in_token = |byte: u8| byte.is_ascii_alphanumeric() || b"+/_-".contains(&byte);
    for run in runs(line, in_token).filter(|run| run.len() >= MIN_TOKEN_BYTES && !is_harmless(line, run)) {
        let has_digests = *has_digests.get_or_insert_with(|| is_about_digests(line));
        let found = in_run(&without_uuids(&line[run.clone()]), has_digests);
        secrets.extend(found.into_iter().map(|found| run.start + found.start..run.start + found.end));
    }
    let words = runs(line, |byte| byte.is_ascii_graphic() && !b"\"'`".contains(&byte));
    secrets.extend(words.filter(|word| is_generated_password(&line[word.clone()])));
    secrets
}

/// Whether a value is unlike a word or name: it mixes letters with digits or symbols, or cannot be pronounced.
pub fn is_odd(value: &str) -> bool {
    let bytes = value.as_bytes();
    let mixes = bytes.iter().any(|byte| byte.is_ascii_digit() || PASSWORD_SYMBOLS.contains(byte));
    bytes.iter().any(u8::is_ascii_alphabetic) && (mixes || score(bytes) > 2)
}

/// The longest ranges of a line whose bytes all pass a test.
pub fn runs(line: &str, belongs: impl Fn(u8) -> bool) -> impl Iterator<Item = Range<usize>> {
    let (bytes, mut end) = (line.as_bytes(), 0);
    std::iter::from_fn(move || {
        let start = (end..bytes.len()).find(|&at| belongs(bytes[at]))?;
        end = (start..bytes.len()).find(|&at| !belongs(bytes[at])).unwrap_or(bytes.len());
        Some(start..end)
    })
}

/// Above zero for a pair that is likelier in random text than in names.
fn oddity(first: u8, second: u8) -> i32 {
    let is_usual = || FOLLOWERS[usize::from(first.to_ascii_lowercase() - b'a')].contains(char::from(second | 0x20));
    match (first, second) {
        // Alphabets and padding.
        _ if second == first || second == first + 1 => 0,
        (b'0'..=b'9', b'0'..=b'9') => 0,
        (b'0'..=b'9', _) | (_, b'0'..=b'9') => 2,
        (b'a'..=b'z', b'A'..=b'Z') => 2,
        _ if is_usual() => -1,
        _ => 2,
    }
}

fn score(text: &[u8]) -> i32 {
    let pairs = text.windows(2).filter(|pair| pair.iter().all(u8::is_ascii_alphanumeric));
    pairs.fold(0, |sum, pair| sum.saturating_add(oddity(pair[0], pair[1])))
}

fn in_run(run: &str, has_digests: bool) -> Vec<Range<usize>> {
    let pieces = Vec::from_iter(runs(run, |byte| byte.is_ascii_alphanumeric()));
    let is_hex = |piece: &Range<usize>| hex_digits(&run[piece.clone()]).is_some_and(|digits| digits >= 7);
    let is_word = |piece: &Range<usize>| {
        let text = &run.as_bytes()[piece.clone()];
        text.len() >= 4 && score(text) <= -(text.len() as i32) / 2
    };
    let is_secret_hex = |piece: &&Range<usize>| {
        let text = &run[(*piece).clone()];
        let is_long = hex_digits(text).is_some_and(|digits| digits >= MIN_HEX_DIGITS && text.len() != COMMIT_DIGITS);
        is_long && !has_digests && score(text.as_bytes()) >= RANDOM / 2
    };
    // Base64 is cut into pieces by its own signs. Words around it are a path or a name, and stay.
    let groups = pieces.split(|piece| is_hex(piece) || is_word(piece)).filter_map(|group| {
        let whole = group.first()?.start..group.last()?.end;
        let text = &run.as_bytes()[whole.clone()];
        let has_both_cases = text.iter().any(u8::is_ascii_uppercase) && text.iter().any(u8::is_ascii_lowercase);
        // Names such as `vld1q_u8_x4` are odd too, but come in short pieces.
        let has_long_piece = group.iter().any(|piece| piece.len() >= if has_both_cases { 8 } else { 14 });
        let is_one_token = |piece: &Range<usize>| {
            piece.len() >= MIN_TOKEN_BYTES && run[piece.clone()].contains(|c: char| c.is_ascii_digit())
        };
        let needed = if group.iter().any(is_one_token) { RANDOM_WITH_DIGITS } else { RANDOM };
        let needed = needed.max(i32::try_from(text.len() / 4).unwrap_or(i32::MAX));
        (whole.len() >= MIN_TOKEN_BYTES && has_long_piece && score(text) >= needed).then_some(whole)
    });
    groups.chain(pieces.iter().filter(is_secret_hex).cloned()).collect()
}

/// Rust's backtraces put an `h` in front.
fn hex_digits(piece: &str) -> Option<usize> {
    let digits = piece.strip_prefix("0x").or(piece.strip_prefix('h')).unwrap_or(piece);
    digits.bytes().all(|byte| byte.is_ascii_hexdigit()).then_some(digits.len())
}

/// The run with dashes in place of each UUID.
fn without_uuids(run: &str) -> String {
    let mut run = run.to_owned();
    for at in 0..(run.len() + 1).saturating_sub(UUID.len()) {
        let fits = |(byte, shape): (u8, &u8)| if *shape == b'-' { byte == b'-' } else { byte.is_ascii_hexdigit() };
        if run[at..].bytes().zip(UUID).all(fits) {
            run.replace_range(at..at + UUID.len(), &"-".repeat(UUID.len()));
        }
    }
    run
}

fn is_harmless(line: &str, run: &Range<usize>) -> bool {
    let has = |at: Option<usize>, text: &str| {
        at.and_then(|at| line.get(at..at + text.len())).is_some_and(|found| found.eq_ignore_ascii_case(text))
    };
    HARMLESS_STARTS.iter().any(|start| has(Some(run.start), start))
        || HARMLESS_LABELS.iter().any(|label| has(run.start.checked_sub(label.len()), label))
}

/// Also true for what `sha256sum` prints: a digest, two spaces and a file.
fn is_about_digests(line: &str) -> bool {
    let lower = line.to_ascii_lowercase();
    DIGEST_WORDS.iter().any(|word| lower.contains(word))
        || line.trim().split_once("  ").is_some_and(|(first, _)| hex_digits(first).is_some_and(|digits| digits >= 32))
}

/// As a password manager makes them: both cases, with symbols among them.
fn is_generated_password(word: &str) -> bool {
    let bytes = word.as_bytes();
    let is_symbol = |byte: &u8| PASSWORD_SYMBOLS.contains(byte);
    (MIN_PASSWORD_BYTES..=64).contains(&bytes.len())
        && bytes.iter().all(|byte| byte.is_ascii_alphanumeric() || is_symbol(byte) || b"_-+?".contains(byte))
        && [u8::is_ascii_uppercase, u8::is_ascii_lowercase].iter().all(|kind| bytes.iter().any(kind))
        && bytes[1..].iter().any(is_symbol)
        && score(bytes) >= bytes.len() as i32 / 2
}
