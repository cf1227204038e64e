//! The self-signed certificate for Wi-Fi. It is saved, so that a phone has to accept it only once.

use std::net::IpAddr;

use anyhow::Result;
use jiff::{SignedDuration, Timestamp};
use live_model::text;
use live_os::home::{self, Home};
use rcgen::{CertificateParams, DnType, ExtendedKeyUsagePurpose, KeyPair};
use rustls::ServerConfig;
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, PrivateKeyDer};
use serde::{Deserialize, Serialize};

const FILE: &str = "certificate.json";
const DAY: SignedDuration = SignedDuration::from_hours(24);
/// Apple's systems refuse a certificate that lasts more than 825 days.
const LIFETIME_DAYS: i32 = 800;
const RENEW_DAYS_BEFORE: i32 = 30;

#[derive(Serialize, Deserialize)]
pub struct Certificate {
    address: IpAddr,
    /// In Unix seconds.
    renew_at: i64,
    pem: String,
    key_pem: String,
}

impl Certificate {
    pub fn for_address(home: &Home, address: IpAddr) -> Result<Self> {
        let saved = std::fs::read(home.join(FILE)).ok().and_then(|json| serde_json::from_slice::<Self>(&json).ok());
        if let Some(saved) =
            saved.filter(|saved| saved.address == address && saved.renew_at > Timestamp::now().as_second())
        {
            return Ok(saved);
        }
        let generated = Self::generate(address)?;
        home::replace_file(&home.join(FILE), &serde_json::to_vec(&generated)?)?;
        Ok(generated)
    }

    fn generate(address: IpAddr) -> Result<Self> {
        let in_days = |days: i32| Timestamp::now() + DAY * days;
        let date = |days: i32| {
            let date = in_days(days).to_zoned_datetime(jiff::tz::TimeZone::UTC).date();
            rcgen::date_time_ymd(date.year().into(), date.month() as u8, date.day() as u8)
        };
        let mut params = CertificateParams::new([address.to_string()])?;
        params.distinguished_name.push(DnType::CommonName, "live");
        params.extended_key_usages = vec![ExtendedKeyUsagePurpose::ServerAuth];
        (params.not_before, params.not_after) = (date(-1), date(LIFETIME_DAYS));
        let key = KeyPair::generate()?;
        let renew_at = in_days(LIFETIME_DAYS - RENEW_DAYS_BEFORE).as_second();
        Ok(Self { address, renew_at, pem: params.self_signed(&key)?.pem(), key_pem: key.serialize_pem() })
    }

    fn der(&self) -> Result<CertificateDer<'static>> {
        Ok(CertificateDer::from_pem_slice(self.pem.as_bytes())?)
    }

    pub fn fingerprint(&self) -> Result<String> {
        Ok(text::digest(self.der()?))
    }

    pub fn server_config(&self) -> Result<ServerConfig> {
        let key = PrivateKeyDer::from_pem_slice(self.key_pem.as_bytes())?;
        let builder = ServerConfig::builder_with_provider(rustls::crypto::aws_lc_rs::default_provider().into());
        Ok(builder
            .with_safe_default_protocol_versions()?
            .with_no_client_auth()
            .with_single_cert(vec![self.der()?], key)?)
    }
}
