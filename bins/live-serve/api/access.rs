//! Signing in, and who has access.

use anyhow::Result;
use live_model::proof::{Challenge, HINT_BYTES};
use live_os::env;
use live_session::server::Address;
use live_store::NewShare;
use serde::Deserialize;
use serde_json::json;

use crate::call::Call;
use crate::reply::Reply;

const MAX_SIGN_IN_BYTES: usize = 1024;

pub fn prove(call: &mut Call) -> Result<Reply> {
    let challenge: Challenge = call.json_up_to(MAX_SIGN_IN_BYTES)?;
    let digest = call.store()?.secret_digest(HINT_BYTES, &challenge.hint)?;
    let unknown = || call.app.limits.wrong_secret("this link has been used, or its token is wrong, revoked or expired");
    Reply::json(json!({ "proof": challenge.prove(&digest.ok_or_else(unknown)?)? }))
}

pub fn sign_in(call: &mut Call) -> Result<Reply> {
    #[derive(Deserialize)]
    struct SignIn {
        code: String,
        name: Option<String>,
        /// The browser is signed in already, and only wants the code used up.
        #[serde(default)]
        discard: bool,
    }
    let SignIn { code, name, discard } = call.json_up_to(MAX_SIGN_IN_BYTES)?;
    let store = call.store()?;
    let reply = match discard {
        true => store.discard_code(&code)?.map(|()| json!({})),
        false => store.sign_in(&code, name.as_deref().unwrap_or("browser"))?.map(|token| json!({ "token": token })),
    };
    let wrong = "this link has been used or has expired; run `live open` or `live phone` for a new one";
    Reply::json(reply.ok_or_else(|| call.app.limits.wrong_secret(wrong))?)
}

pub fn pass(call: &mut Call) -> Result<Reply> {
    Reply::json(json!({ "pass": call.app.passes.issue(&*call.store()?, &call.access()?.id)? }))
}

pub fn me(call: &mut Call) -> Result<Reply> {
    let access = call.access()?;
    Reply::json(json!({
        "id": access.id,
        "name": call.name(),
        "role": access.role,
        "owner": env::owner_name(),
        "session": access.session,
        "can_start": call.is_owner() && !call.app.folders.is_empty(),
    }))
}

pub fn list(call: &mut Call) -> Result<Reply> {
    let (shares, devices): (Vec<_>, Vec<_>) =
        call.store()?.access_list()?.into_iter().partition(|access| access.session.is_some());
    Reply::json(json!({ "devices": devices, "shares": shares }))
}

pub fn revoke(call: &mut Call) -> Result<Reply> {
    call.store()?.revoke(call.param("access"))?;
    Reply::done()
}

pub fn share(call: &mut Call) -> Result<Reply> {
    let (session, share) = (call.session()?, call.json::<NewShare>()?);
    let address = Address::widest(&call.app.home, &call.app.server);
    let (access, token) = call.store()?.share(&session.id, &share, &address.url, Some(&call.access()?.id))?;
    Reply::json(json!({ "id": access.id, "link": address.with_token(&session.id, &token) }))
}
