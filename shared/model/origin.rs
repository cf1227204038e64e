//! What a hub adds to a session.

use serde::{Deserialize, Serialize};

use crate::access::Role;
use crate::hub::Allow;

/// Where a hub's session runs.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Origin {
    /// The machine's name.
    pub machine: String,
    pub machine_id: String,
    /// The name of the member whose machine it is.
    pub owner: String,
    pub online: bool,
    pub allow: Allow,
    /// The role in this session of the person who asks.
    pub role: Role,
    /// Whether that person can resume it or hand it off.
    #[serde(skip)]
    pub can_start: bool,
}
