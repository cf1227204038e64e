//! Trust levels, and the policy files behind them.

use anyhow::Result;
use live_model::rule::Scope;
use live_model::trust::Trust;
use serde::Deserialize;

use crate::backend::Backend;
use crate::context::Context;
use crate::reply::{self, Step};

pub fn of_session(context: &Context<impl Backend>) -> Result<Step> {
    reply::json(context.backend.levels(&context.session()?.id)?)
}

pub fn set_for_session(context: &Context<impl Backend>) -> Result<Step> {
    #[derive(Deserialize)]
    #[serde(deny_unknown_fields)]
    struct Wanted {
        trust: Trust,
        #[serde(default)]
        scope: Scope,
    }
    let Wanted { trust, scope } = context.json()?;
    context.backend.set_session_trust(context.caller()?, &context.session()?.id, trust, scope)?;
    of_session(context)
}

pub fn overview(context: &Context<impl Backend>) -> Result<Step> {
    reply::json(context.backend.trust_overview()?)
}

pub fn set(context: &Context<impl Backend>) -> Result<Step> {
    #[derive(Deserialize)]
    #[serde(deny_unknown_fields)]
    struct Wanted {
        /// `null` clears the choice, but the field must be there.
        #[serde(deserialize_with = "Option::deserialize")]
        trust: Option<Trust>,
        project: Option<String>,
    }
    let Wanted { trust, project } = context.json()?;
    context.backend.set_standing_trust(project.as_deref(), trust)?;
    overview(context)
}
