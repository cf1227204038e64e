//! Whether the name of a key, flag or variable suggests that its value is a secret.

use live_model::text::is_listed;

/// Longer text is no name.
const MAX_NAME_BYTES: usize = 128;
/// After a secret's word, these make the name that of something about the secret, as in `password_file`.
const ABOUT: &str = "file files filename path dir directory url uri endpoint host name names id ids type types kind \
    length len size count limit min max index idx env var variable ref arn header field label prompt hint policy \
    ttl timeout expiry expires expiration lifetime at mode method provider helper store manager format encoding \
    algorithm alg prefix suffix pattern regex re error err message msg required enabled stdin sock socket usage \
    command cmd class stream start end pos offset list map version budget source description title placeholder";
/// After a secret's word, these change nothing, as in `password_value`.
const SAME: &str = "value val str string text plain raw base b hex hash old new prod production dev test staging \
    live local admin confirm confirmation phrase code data key bytes";
/// Before `key`, these make it a secret one.
const SECRET_KEYS: &str = "api access secret private priv account auth app application client license licence master \
    signing sign encryption encrypt crypt crypto shared preshared subscription consumer service admin deploy hmac \
    aes jwt ssh gpg session webhook write ingest recovery activation product";
/// Before `key`, `token` or `pass`, these make it an ordinary one.
const ORDINARY: &str = "public pub sort cache primary foreign partition storage config map index hash lookup object \
    meta ctrl alt shift arrow max min next prev previous last first current start end eof cancel cancellation \
    render compiler single multi second";
const NO_PASSWORDS: &str = "bypass compass surpass overpass trespass encompass subpass lowpass highpass bandpass \
    askpass getpass";

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Hint {
    #[default]
    None,
    /// The name has other uses, as `key` does. Its value is masked if that looks like a secret too.
    Weak,
    /// Any literal value is masked.
    Strong,
}

pub fn hint(name: &str) -> Hint {
    if name.len() > MAX_NAME_BYTES {
        return Hint::None;
    }
    let (lower, in_variable) = (name.to_ascii_lowercase(), is_variable(name));
    let words = Vec::from_iter(word_ranges(name).map(|word| &lower[word]));
    let hints = (0..words.len()).map(|at| {
        let hint = word_hint(if at > 0 { words[at - 1] } else { "" }, words[at], in_variable);
        let after = &words[at + 1..];
        match hint {
            Hint::None => hint,
            _ if after.last().is_some_and(|word| is_listed(ABOUT, word)) => Hint::None,
            // A lexer's `token.value`.
            _ if words[at] == "token" && name.contains("oken.") => Hint::Weak,
            _ if after.iter().all(|word| is_listed(SAME, word)) || in_variable && after.len() <= 2 => hint,
            _ => Hint::Weak,
        }
    });
    hints.max().unwrap_or_default()
}

fn word_hint(before: &str, word: &str, in_variable: bool) -> Hint {
    const STRONG_ENDINGS: &[&str] =
        &["password", "passwd", "passphrase", "secret", "apikey", "accesskey", "secretkey", "privatekey", "privkey"];
    match word {
        "key" | "token" | "pass" if is_listed(ORDINARY, before) => Hint::None,
        "sshpass" if !in_variable => Hint::None,
        "word" | "phrase" if before == "pass" => Hint::Strong,
        "string" if before == "secure" => Hint::Strong,
        "key" if is_listed(SECRET_KEYS, before) || in_variable && !before.is_empty() => Hint::Strong,
        "pw" | "pwd" | "pswd" | "psw" | "psk" | "passcode" | "passkey" | "passwords" | "secrets" | "credential"
        | "credentials" | "cred" | "creds" | "authorization" | "mnemonic" | "passwort" | "authtok" | "masterauth"
        | "rootpw" | "bindpw" | "passin" | "passout" | "pin" | "otp" | "totp" | "cvv" | "cvc" => Hint::Strong,
        "auth" | "pat" | "salt" if in_variable && !before.is_empty() => Hint::Strong,
        "key" | "keys" | "tokens" | "auth" | "login" | "pat" | "salt" | "pepper" | "seed" | "sig" | "signature"
        | "bearer" | "cookie" | "jwt" | "hmac" | "sessionid" | "sid" => Hint::Weak,
        _ if word.len() < 4 => Hint::None,
        _ if word.ends_with("pass") && !is_listed(NO_PASSWORDS, word) => Hint::Strong,
        _ if word.ends_with("token") || word.ends_with("pwd") && word != "oldpwd" => Hint::Strong,
        _ if STRONG_ENDINGS.iter().any(|ending| word.ends_with(ending)) => Hint::Strong,
        _ if word.ends_with("key") => Hint::Weak,
        _ => Hint::None,
    }
}

/// Whether the name is that of something about a secret, such as the `type` beside it.
pub fn is_about(name: &str) -> bool {
    is_listed(ABOUT, &last_word(name))
}

/// Whether it is written as environment variables are.
pub fn is_variable(name: &str) -> bool {
    !name.contains(|c: char| c.is_ascii_lowercase()) && name.contains(|c: char| c.is_ascii_uppercase())
}

/// In lower case.
pub fn last_word(name: &str) -> String {
    word_ranges(name).last().map_or_else(String::new, |word| name[word].to_ascii_lowercase())
}

/// Where the words of `snake_case`, `camelCase`, `HTTPHeader` and their like are. Digits belong to none.
pub fn word_ranges(name: &str) -> impl Iterator<Item = std::ops::Range<usize>> {
    let (bytes, mut end) = (name.as_bytes(), 0);
    let starts_word = move |at: usize| {
        bytes[at].is_ascii_uppercase()
            && (bytes[at - 1].is_ascii_lowercase() || bytes.get(at + 1).is_some_and(u8::is_ascii_lowercase))
    };
    std::iter::from_fn(move || {
        let start = (end..bytes.len()).find(|&at| bytes[at].is_ascii_alphabetic())?;
        let ends = |&at: &usize| !bytes[at].is_ascii_alphabetic() || starts_word(at);
        end = (start + 1..bytes.len()).find(ends).unwrap_or(bytes.len());
        Some(start..end)
    })
}
