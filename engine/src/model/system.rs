//! A system: a choice of features, and the name under which their weights are stored.

use std::sync::Arc;

use polyseme_decoder::{Extensions, SenseScorer};

use crate::sense::Sense;

/// A caller's features: sense scorers, option sources and rescorers.
#[derive(Clone)]
pub struct Plugin {
    pub name: String,
    pub extensions: Extensions,
}

#[derive(Clone)]
pub struct System {
    /// The key of the system's weights in `model.toml`.
    pub name: String,
    /// The built-in sense scorer, whose features precede those of the plug-ins.
    pub sense: Sense,
    pub plugins: Vec<Plugin>,
}

impl Plugin {
    pub fn from_scorer(name: &str, scorer: Arc<dyn SenseScorer>) -> Self {
        let extensions = Extensions { scorers: vec![scorer], ..Extensions::default() };
        Self { name: name.into(), extensions }
    }
}

impl System {
    /// Names the system after its parts, such as `psd`, `echo` or `psd+echo`.
    pub fn new(sense: Sense, plugins: &[Plugin]) -> Self {
        Self { name: join_names(sense, Sense::name, plugins, "+"), sense, plugins: plugins.into() }
    }

    /// The row heading in tables.
    pub fn format_label(&self) -> String {
        join_names(self.sense, Sense::label, &self.plugins, " + ")
    }
}

impl From<Sense> for System {
    fn from(sense: Sense) -> Self {
        Self::new(sense, &[])
    }
}

fn join_names(
    sense: Sense,
    get_name: fn(Sense) -> &'static str,
    plugins: &[Plugin],
    separator: &str,
) -> String {
    let sense_name = (sense != Sense::None || plugins.is_empty()).then(|| get_name(sense));
    let plugin_names = plugins.iter().map(|plugin| plugin.name.as_str());
    Vec::from_iter(sense_name.into_iter().chain(plugin_names)).join(separator)
}
