//! What all requests share.

use std::sync::Arc;

use crate::registry::Registry;
use crate::settings::Settings;
use crate::workers::Workers;

pub struct ServerState {
    pub settings: Settings,
    pub registry: Registry,
    pub workers: Workers,
}

pub type SharedState = Arc<ServerState>;
