//! A session's model, effort and mode. Agents offer them as `configOptions`, or in the older `models` and `modes`.

use anyhow::{Context, Result, ensure};
use serde_json::{Value, json};

use crate::headless::{Model, Peer};
use live_model::json::{items_of, text_of};

const MODEL: &str = "model";
const EFFORT: &str = "thought_level";
const MODE: &str = "mode";
const PROVIDER: &str = "provider";

#[derive(Default)]
pub struct Settings {
    pub session: String,
    options: Vec<Value>,
    listed_models: Vec<Model>,
    has_modes: bool,
    pub model: Option<String>,
    pub mode: Option<String>,
}

impl Settings {
    pub fn of(session: &str) -> Self {
        Self { session: session.into(), ..Self::default() }
    }

    /// Updates the settings from a response or a notification.
    pub fn learn(&mut self, from: &Value) {
        let listed = items_of(&from["models"]["availableModels"]).iter();
        self.listed_models.extend(listed.map(|model| labelled(&model["modelId"], &model["name"])));
        self.has_modes |= from["modes"].is_object();
        let mut model = from["models"]["currentModelId"].as_str().map(str::to_owned);
        let mut mode = from["modes"]["currentModeId"].as_str().or(from["currentModeId"].as_str()).map(str::to_owned);
        if let Some(options) = from["configOptions"].as_array() {
            self.options = options.clone();
            let current = |category| Some(self.option(category)?["currentValue"].as_str()?.to_owned());
            (model, mode) = (current(MODEL).or(model), current(MODE).or(mode));
        }
        self.model = model.or(self.model.take());
        self.mode = mode.or(self.mode.take());
    }

    /// A category is optional, and an option without one is known by its id.
    fn option(&self, category: &str) -> Option<&Value> {
        ["category", "id"].iter().find_map(|field| self.options.iter().find(|option| option[field] == category))
    }

    /// An option's values, which may come in groups.
    fn choices(&self, category: &str) -> Vec<Model> {
        let listed = self.option(category).into_iter().flat_map(|option| items_of(&option["options"]));
        let flat = listed.flat_map(|item| item["options"].as_array().map_or(std::slice::from_ref(item), Vec::as_slice));
        flat.map(|choice| labelled(&choice["value"], &choice["name"])).collect()
    }

    fn efforts(&self) -> Vec<String> {
        self.choices(EFFORT).into_iter().map(|choice| choice.id).collect()
    }

    pub fn models(&self) -> Vec<Model> {
        let mut models = if self.option(MODEL).is_some() { self.choices(MODEL) } else { self.listed_models.clone() };
        if let Some(current) = models.iter_mut().find(|model| Some(&model.id) == self.model.as_ref()) {
            current.efforts = self.efforts();
        }
        models
    }

    fn set_option(&mut self, peer: &mut Peer, category: &str, value: &str) -> Result<()> {
        let option = self.option(category).context("the agent has no such setting")?;
        let params = json!({"sessionId": self.session, "configId": option["id"], "value": value});
        self.learn(&peer.call("session/set_config_option", params)?);
        Ok(())
    }

    pub fn set_model(&mut self, peer: &mut Peer, name: &str) -> Result<()> {
        let switched = match self.option(MODEL) {
            Some(_) => self.set_option(peer, MODEL, name),
            // No longer in the schema, but all that some agents have.
            None => peer.call("session/set_model", json!({"sessionId": self.session, "modelId": name})).map(drop),
        };
        switched.with_context(|| format!("{} cannot switch to the model {name}", peer.name()))?;
        self.model = Some(name.into());
        Ok(())
    }

    pub fn keep_provider(&mut self, peer: &mut Peer, provider: &str) -> Result<()> {
        let has_it = |settings: &Self| settings.option(PROVIDER).is_some_and(|now| now["currentValue"] == provider);
        let stuck = format!("{} cannot move this session to the endpoint", peer.name());
        if !has_it(self) {
            self.set_option(peer, PROVIDER, provider).context(stuck.clone())?;
        }
        ensure!(has_it(self), stuck);
        Ok(())
    }

    pub fn set_effort(&mut self, peer: &mut Peer, level: &str) -> Result<()> {
        let (levels, agent) = (self.efforts(), peer.name());
        ensure!(!levels.is_empty(), "{agent} has no effort setting for this model");
        ensure!(levels.iter().any(|known| known == level), "{agent} takes the efforts {}", levels.join(", "));
        self.set_option(peer, EFFORT, level)
    }

    pub fn set_mode(&mut self, peer: &mut Peer, mode: &str) -> Result<()> {
        let switched = match self.option(MODE) {
            Some(_) if !self.has_modes => self.set_option(peer, MODE, mode),
            _ => peer.call("session/set_mode", json!({"sessionId": self.session, "modeId": mode})).map(drop),
        };
        switched.with_context(|| format!("{} cannot switch to its mode {mode}", peer.name()))?;
        self.mode = Some(mode.into());
        Ok(())
    }
}

fn labelled(id: &Value, name: &Value) -> Model {
    Model::new(text_of(id), name.as_str().unwrap_or(text_of(id)))
}
