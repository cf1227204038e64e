//! Who may use the server: sign-in codes, the owner's devices and tokens, and guests' shares.

use std::time::Duration;

use anyhow::{Result, ensure};
use rusqlite::{Params, params};

use super::{Access, AccessKind, CODE_LIFETIME, NewShare, Refusal, Role, Store, Tx, json_column};
use live_model::access::MAX_NAME_CHARS;
use live_model::clock::{self, Millis};
use live_model::{secret, text};
use live_os::env;

struct Grant<'a> {
    kind: AccessKind,
    role: Role,
    name: &'a str,
    session: Option<i64>,
    lifetime: Option<Duration>,
    made_by: Option<&'a str>,
    address: Option<&'a str>,
}

impl<'a> Grant<'a> {
    fn owner(kind: AccessKind, name: &'a str, address: Option<&'a str>) -> Self {
        Self { kind, role: Role::Owner, name, session: None, lifetime: None, made_by: None, address }
    }
}

/// A time at which nothing had expired yet, for look-ups that must find expired rows too.
const INCLUDE_EXPIRED: Millis = Millis::MIN;

impl Store {
    /// All valid devices, tokens and shares, oldest first. Codes are left out.
    pub fn access_list(&self) -> Result<Vec<Access>> {
        let mut all = self.access_where("TRUE ORDER BY made_at", [clock::now()])?;
        all.retain(|access| access.kind != AccessKind::Code);
        Ok(all)
    }

    /// The access that a bearer token grants, if any.
    pub fn access_of(&self, token: &str) -> Result<Option<Access>> {
        Ok(self.access_with(token)?.filter(|access| access.kind != AccessKind::Code))
    }

    /// The access with this id, unless it is revoked or expired.
    pub fn access(&self, id: &str) -> Result<Option<Access>> {
        Ok(self.access_where("access.id = ?2", params![clock::now(), id])?.pop())
    }

    pub fn access_with(&self, secret: &str) -> Result<Option<Access>> {
        Ok(self.access_where("digest = ?2", params![clock::now(), secret::digest(secret)])?.pop())
    }

    /// The digest of the valid secret whose first `bytes` bytes are `start`, in hex.
    pub fn secret_digest(&self, bytes: usize, start: &str) -> Result<Option<Vec<u8>>> {
        let sql = "SELECT digest FROM access
            WHERE (expires_at IS NULL OR expires_at > ?1) AND substr(digest, 1, ?2) = unhex(?3)";
        self.one(sql, params![clock::now(), bytes as i64, start], |row| row.get(0))
    }

    /// Rows that had expired by the time in `?1` are left out.
    fn access_where(&self, condition: &str, params: impl Params) -> Result<Vec<Access>> {
        let sql = format!(
            "SELECT access.id, kind, role, name, sessions.id, made_at, expires_at, used_at, push IS NOT NULL,
                 made_by, address
             FROM access LEFT JOIN sessions ON session = number
             WHERE (expires_at IS NULL OR expires_at > ?1) AND {condition}"
        );
        self.all(&sql, params, |row| {
            Ok(Access {
                id: row.get(0)?,
                kind: json_column(row, 1)?,
                role: json_column(row, 2)?,
                name: row.get(3)?,
                session: row.get(4)?,
                made_at: row.get(5)?,
                expires_at: row.get(6)?,
                used_at: row.get(7)?,
                push: row.get(8)?,
                made_by: row.get(9)?,
                address: row.get(10)?,
                member: None,
            })
        })
    }

    /// A code that signs one of the owner's devices in, at this address.
    pub fn new_code(&self, address: &str) -> Result<String> {
        let code = Grant { lifetime: Some(CODE_LIFETIME), ..Grant::owner(AccessKind::Code, "", Some(address)) };
        Ok(self.write(|tx| tx.grant(code))?.1)
    }

    /// Trades a code for a device's token. `None` if the code is wrong, used or expired.
    pub fn sign_in(&self, code: &str, device: &str) -> Result<Option<String>> {
        self.spend_code(code, |tx, code| {
            let name = tx.unused_device_name(device)?;
            Ok(tx.grant(Grant::owner(AccessKind::Device, &name, code.address.as_deref()))?.1)
        })
    }

    /// Two browsers of one kind give the same name, so the later one gets a number.
    fn unused_device_name(&self, wanted: &str) -> Result<String> {
        const ROOM_FOR_NUMBER: usize = 8;
        let (taken, wanted) = (self.access_list()?, text::one_line(wanted, MAX_NAME_CHARS - ROOM_FOR_NUMBER));
        let mut names = (1..).map(|number| if number == 1 { wanted.clone() } else { format!("{wanted} ({number})") });
        Ok(names.find(|name| taken.iter().all(|access| access.name != *name)).unwrap_or_default())
    }

    /// Uses a code up without signing anyone in. `None` if it is wrong, used or expired.
    pub fn discard_code(&self, code: &str) -> Result<Option<()>> {
        self.spend_code(code, |_, _| Ok(()))
    }

    fn spend_code<T>(&self, code: &str, trade: impl FnOnce(&Tx, &Access) -> Result<T>) -> Result<Option<T>> {
        // Read first, so that wrong codes never hold up the writers.
        let Some(code) = self.access_with(code)?.filter(|found| found.kind == AccessKind::Code) else {
            return Ok(None);
        };
        self.write(|tx| {
            let was_unspent = tx.run("DELETE FROM access WHERE id = ?1", [&code.id])? > 0;
            was_unspent.then(|| trade(tx, &code)).transpose()
        })
    }

    pub fn new_token(&self, name: &str, address: &str) -> Result<(Access, String)> {
        self.write(|tx| tx.grant(Grant::owner(AccessKind::Token, name, Some(address))))
    }

    /// Lets a guest into one session, and returns the guest's token. `made_by` is the device or token that asks.
    pub fn share(
        &self,
        session: &str,
        share: &NewShare,
        address: &str,
        made_by: Option<&str>,
    ) -> Result<(Access, String)> {
        let (name, lifetime) = share.checked(&env::owner_name())?;
        let name = name.as_str();
        self.write(|tx| {
            if let Some(maker) = made_by {
                ensure!(tx.access(maker)?.is_some(), Refusal::TooLate("this access has ended".into()));
            }
            let (session, address) = (Some(tx.session_number(session)?), Some(address));
            tx.grant(Grant { kind: AccessKind::Share, role: share.role, name, session, lifetime, made_by, address })
        })
    }

    /// Revokes the device, token or share whose id starts with `prefix`, and returns the shares that end with it.
    pub fn revoke(&self, prefix: &str) -> Result<Vec<Access>> {
        self.write(|tx| {
            let id = tx.complete_id("access", "device, token or share", prefix)?;
            let shares = tx.access_where("made_by = ?2", params![clock::now(), id])?;
            tx.revoke_where("access.id = ?2", Some(&id))?;
            Ok(shares)
        })
    }

    /// Revokes every code, device, token and share except those made for the address `spared`.
    pub fn revoke_all(&self, spared: Option<&str>) -> Result<()> {
        self.write(|tx| tx.revoke_where("coalesce(address != ?2, TRUE)", spared))
    }

    pub(super) fn is_commenter(&self, session: &str, person: &str) -> Result<bool> {
        Ok(self
            .access(person)?
            .is_some_and(|link| link.role == Role::Commenter && link.session.as_deref() == Some(session)))
    }

    /// Records that the access was used just now. If the log is locked it fails at once.
    pub fn mark_access_used(&self, id: &str) -> Result<()> {
        let mark = |tx: &Tx| tx.run("UPDATE access SET used_at = ?2 WHERE id = ?1", params![id, clock::now()]);
        self.with_busy_timeout(Duration::ZERO, |store| store.write(mark)).map(drop)
    }

    /// A value that changes whenever an access is granted or revoked.
    pub fn access_stamp(&self) -> Result<(i64, i64)> {
        let sql = "SELECT count(*), coalesce(sum(made_at), 0) FROM access";
        Ok(self.one(sql, [], |row| row.try_into())?.unwrap_or_default())
    }
}

impl Tx<'_> {
    /// Revokes what `condition` picks, expired or not, with the shares that it made. A commenter's rules
    /// and waiting messages go too, or the agent would keep acting for the guest.
    fn revoke_where(&self, condition: &str, value: Option<&str>) -> Result<()> {
        for access in self.access_where(condition, params![INCLUDE_EXPIRED, value])? {
            self.revoke_where("made_by = ?2", Some(&access.id))?;
            if let Access { role: Role::Commenter, session: Some(session), id, .. } = &access {
                self.run("DELETE FROM rules WHERE made_by_id = ?1", [id])?;
                let theirs = self.queued_messages(session)?.into_iter().filter(|message| message.from.id == *id);
                self.append(session, theirs.map(|message| message.failed("its sender's link was revoked")))?;
            }
            self.run("DELETE FROM access WHERE id = ?1", [access.id])?;
        }
        Ok(())
    }

    fn grant(&self, grant: Grant) -> Result<(Access, String)> {
        let (id, secret, now) = (text::new_id(), secret::new()?, clock::now());
        self.remove_expired_rules()?;
        self.run("DELETE FROM access WHERE expires_at <= ?1", [now])?;
        self.run(
            "INSERT INTO access (id, digest, kind, role, name, session, made_at, expires_at, made_by, address)
             VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8, ?9, ?10)",
            params![
                id,
                secret::digest(&secret),
                serde_json::to_string(&grant.kind)?,
                serde_json::to_string(&grant.role)?,
                text::one_line(grant.name, MAX_NAME_CHARS),
                grant.session,
                now,
                grant.lifetime.map(|lifetime| now + lifetime.as_millis() as Millis),
                grant.made_by,
                grant.address,
            ],
        )?;
        Ok((self.access_where("access.id = ?2", params![now, id])?.remove(0), secret))
    }
}
