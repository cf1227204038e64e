//! The parts of [`crate::Agent`] and [`GateHook`] that follow from having a plugin.

use anyhow::Result;
use serde_json::{Value, json};

use super::{Source, Tools, gate};
use crate::{GateHook, Reply};
use live_capture::Hook;
use live_session::gate::Gate;

pub trait HasPlugin: Sync {
    const SOURCE: Source;
    const TOOLS: Tools;
}

impl<A: HasPlugin> GateHook for A {
    fn agent(&self) -> &'static str {
        // Taken at compile time, so that `live-gate` does not link the plugin's text.
        const { A::SOURCE.agent }
    }

    fn gate(&self, hook: &Hook, gate: &Gate) -> Result<Reply> {
        gate::answer(&A::TOOLS, hook, gate)
    }

    fn refuse(&self, _payload: &Value, reason: &str) -> Reply {
        json!({ "allow": false, "reason": reason }).into()
    }

    fn abstain(&self, _payload: &Value) -> Reply {
        json!({ "allow": true, "abstains": true }).into()
    }
}

/// Goes into the `impl Agent` of a type that is [`HasPlugin`].
macro_rules! agent_methods {
    () => {
        fn describe(
            &self,
            tool: &str,
            input: &serde_json::Value,
            cwd: &std::path::Path,
        ) -> Option<(live_model::call::Call, live_session::gate::Facts)> {
            Some(Self::TOOLS.describe(tool, input, cwd))
        }

        fn drop_in_settings(&self, gating: live_store::Gating) -> anyhow::Result<String> {
            Self::SOURCE.drop_in(gating)
        }

        fn probe(&self, launch: &$crate::Launch) -> anyhow::Result<Option<$crate::Probe>> {
            $crate::plugin::gate::probe(Self::SOURCE.agent, launch).map(Some)
        }

        fn settings_files(&self, _cwd: &std::path::Path) -> Vec<std::path::PathBuf> {
            self.drop_in_plugin(None).into_iter().flatten().collect()
        }
    };
}
pub(crate) use agent_methods;
