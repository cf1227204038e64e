//! The files in which credentials are kept. The gate labels calls that touch them, and masking hides their text.

use std::path::Path;

/// The risk label of a call that reads or writes credentials.
pub const RISK_LABEL: &str = "touches credentials";

const CREDENTIAL_NAMES: &[&str] = &[
    ".ssh",
    ".aws",
    ".gnupg",
    ".kube",
    ".azure",
    "gcloud",
    "Keychains",
    ".netrc",
    ".npmrc",
    ".pypirc",
    ".pgpass",
    ".envrc",
    ".git-credentials",
    ".vault-token",
    "credentials",
    "credentials.json",
    ".credentials.json",
    "credentials.toml",
    "auth.json",
    "oauth_creds.json",
    ".dev.vars",
    ".htpasswd",
    ".secrets",
    "secrets.json",
    "secrets.toml",
    "secrets.yaml",
    "secrets.yml",
    "kubeconfig",
];
const CREDENTIAL_ENDINGS: &[&str] = &[
    ".pem",
    ".key",
    ".p12",
    ".pfx",
    ".ppk",
    ".jks",
    ".keystore",
    ".tfstate",
    ".tfvars",
    ".env",
    "/etc/shadow",
    "/.docker/config.json",
    "/gh/hosts.yml",
];
const CREDENTIAL_STARTS: &[&str] = &[".env.", ".env-", ".env_", "id_rsa", "id_dsa", "id_ecdsa", "id_ed25519"];
/// `.env.example` and its like are templates.
const TEMPLATE_ENDINGS: &[&str] = &[".example", ".sample", ".template", ".pub"];

/// Whether a path, as it is written, is one where credentials are kept. Case is ignored, as macOS ignores it.
pub fn names_credentials(path: &str) -> bool {
    let lower = path.to_lowercase();
    let path = Path::new(&lower);
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    path.iter().any(|part| CREDENTIAL_NAMES.iter().any(|known| part.eq_ignore_ascii_case(known)))
        || CREDENTIAL_ENDINGS.iter().any(|ending| lower.ends_with(ending))
        || (CREDENTIAL_STARTS.iter().any(|start| name.starts_with(start))
            && !TEMPLATE_ENDINGS.iter().any(|ending| name.ends_with(ending)))
}
