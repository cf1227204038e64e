//! The files in which credentials are kept. The gate labels calls that touch them, and masking hides their text.

use std::path::Path;

use crate::text::is_listed;

/// The risk label of a call that reads or writes credentials.
pub const RISK_LABEL: &str = "touches credentials";

/// Files, and folders of which everything counts.
const NAMES: &str = ".live-hub .ssh .aws .gnupg .kube .azure keychains .netrc _netrc .npmrc .yarnrc.yml .pypirc .pgpass .my.cnf \
    .envrc .git-credentials .vault-token .dockercfg .s3cfg .boto .terraformrc .htpasswd .secrets .dev.vars kubeconfig \
    .credentials.json auth.json oauth_creds.json token.json";
/// The same, but a module of source code may be named for what it handles.
const NAMES_BESIDE_SOURCE: &str = "credentials gcloud";
const ENDINGS: &str = ".pem .key .p8 .p12 .pfx .ppk .jks .keystore .kdbx .tfstate .tfvars .tfvars.json .env .secret \
    /etc/shadow /.docker/config.json /gh/hosts.yml /.bundle/config";
const STARTS: &str = ".env. .env- .env_ .dev.vars. id_rsa id_dsa id_ecdsa id_ed25519 deploy_key deploy-key";
/// A file of data whose name starts or ends with one of these.
const DATA_NAMES: &str = "secret secrets credentials service-account service_account serviceaccount serviceaccountkey";
const DATA_STARTS: &str = "client_secret service-account service_account";
const DATA_EXTENSIONS: &str = "json yaml yml toml ini txt csv properties";
/// `.env.example` and its like are templates.
const TEMPLATE_ENDINGS: &str = ".example .sample .template .pub";
const BACKUP_ENDINGS: &str = "~ .bak .backup .old .orig .save .swp .tmp";
const SOURCE_EXTENSIONS: &str = "c cc cpp cs css go h html java js jsx cjs mjs kt md php py rb rs swift ts tsx vue";

fn is_source_file(name: &str) -> bool {
    name.rsplit_once('.').is_some_and(|(_, extension)| is_listed(SOURCE_EXTENSIONS, extension))
}

/// Whether a path, as it is written, is one where credentials are kept. Case is ignored, as macOS ignores it.
pub fn names_credentials(path: &str) -> bool {
    let lower = path.to_lowercase();
    let mut original = lower.as_str();
    while let Some(shorter) = BACKUP_ENDINGS.split(' ').find_map(|ending| original.strip_suffix(ending)) {
        original = shorter;
    }
    let parts: Vec<_> = Path::new(original).iter().filter_map(|part| part.to_str()).collect();
    let Some((name, folders)) = parts.split_last() else { return false };
    let starts_with = |starts: &str| starts.split_ascii_whitespace().any(|start| name.starts_with(start));
    let ends_with = |endings: &str| endings.split_ascii_whitespace().any(|ending| original.ends_with(ending));
    let is_data = name.rsplit_once('.').is_some_and(|(stem, extension)| {
        let is_named =
            || stem.split('.').chain(stem.rsplit(['-', '_']).take(1)).any(|word| is_listed(DATA_NAMES, word));
        is_listed(DATA_EXTENSIONS, extension) && !stem.contains("example") && (is_named() || starts_with(DATA_STARTS))
    });
    let is_kept_apart = folders.contains(&"secrets") || parts.iter().any(|part| is_listed(NAMES_BESIDE_SOURCE, part));
    parts.iter().any(|part| is_listed(NAMES, part))
        || ends_with(ENDINGS)
        || is_data
        || (is_kept_apart && !is_source_file(name))
        || (starts_with(STARTS) && !ends_with(TEMPLATE_ENDINGS))
}

#[cfg(test)]
mod tests {
    use super::names_credentials;

    #[test]
    fn credentials_are_known_by_their_usual_names_and_their_backups() {
        let secret = ".env~ prod.env.bak a/server.pem.bak terraform.tfstate.backup service-account.json \
            client_secret_1.json token.json k8s/secret.yaml db-secret.yml secrets/db_password deploy_key AuthKey.p8 \
            prod.tfvars.json .yarnrc.yml .my.cnf .s3cfg /p/.bundle/config ~/.ssh/notes.md config/credentials/a.enc";
        let plain = ".env.example deploy_key.pub src/secrets/load.ts src/credentials/load.js tokens.json secret \
            secrets.example.json secretary.txt README.md~ ~";
        assert_eq!(secret.split_whitespace().find(|path| !names_credentials(path)), None);
        assert_eq!(plain.split_whitespace().find(|path| names_credentials(path)), None);
    }
}
