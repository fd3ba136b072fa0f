//! Choosing a model. OpenCode accepts any name and fails the run, so thatch checks first.

use std::fmt;

use serde::{Deserialize, Serialize};

use crate::base::quote;
use crate::{Code, Error, Result};

/// An entry of OpenCode's list of models. The entry also holds API keys, which are never read.
#[derive(Debug, Deserialize)]
pub struct Model {
    id: String,
    #[serde(rename = "providerID")]
    provider: String,
    #[serde(default)]
    variants: Vec<Variant>,
    enabled: Option<bool>,
}

#[derive(Debug, Deserialize)]
struct Variant {
    id: String,
}

/// The model and variant that a thread uses, in OpenCode's form.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ModelChoice {
    id: String,
    #[serde(rename = "providerID")]
    provider: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    variant: Option<String>,
}

/// A model as `oc models` shows it.
#[derive(Debug, Serialize, Deserialize)]
pub struct ModelView {
    pub id: String,
    pub variants: Vec<String>,
}

const MAX_NAME_LENGTH: usize = 200;

impl ModelChoice {
    /// Returns the variant's name, fit to show, if one was chosen.
    pub fn variant(&self) -> Option<String> {
        // OpenCode says "default" when there is none.
        self.variant
            .as_deref()
            .filter(|&variant| variant != "default")
            .map(|variant| quote::line(variant, MAX_NAME_LENGTH))
    }

    /// Returns the model's name in a form that is fit for a directory and a branch.
    pub fn slug(&self) -> String {
        let name = self.to_string();
        let words =
            name.split(|c: char| !c.is_ascii_alphanumeric()).filter(|word| !word.is_empty());
        words.collect::<Vec<_>>().join("-")
    }
}

impl fmt::Display for ModelChoice {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&quote::line(&format!("{}/{}", self.provider, self.id), MAX_NAME_LENGTH))
    }
}

impl Model {
    pub fn offer(&self) -> ModelView {
        let variants =
            self.variants.iter().map(|variant| quote::line(&variant.id, MAX_NAME_LENGTH));
        ModelView {
            id: quote::line(&self.full_name(), MAX_NAME_LENGTH),
            variants: variants.collect(),
        }
    }

    pub fn is_enabled(&self) -> bool {
        self.enabled != Some(false)
    }

    fn full_name(&self) -> String {
        format!("{}/{}", self.provider, self.id)
    }

    fn variant(&self, wanted: &str) -> Result<String> {
        let offered: Vec<_> = self.variants.iter().map(|variant| variant.id.clone()).collect();
        let found = offered.iter().find(|id| id.eq_ignore_ascii_case(wanted.trim()));
        found.cloned().ok_or_else(|| {
            let message = format!("{} has no variant {}", self.full_name(), quote::name(wanted));
            Error::new(Code::NotFound, message).hint(format!("its variants: {}", names(&offered)))
        })
    }
}

/// Finds the model `wanted`, which is `PROVIDER/MODEL`, or a bare `MODEL` that only one provider
/// serves. If that fails, the error's hint says which names would work.
pub fn choose(models: &[Model], wanted: &str, variant: Option<&str>) -> Result<ModelChoice> {
    let wanted = wanted.trim();
    let named = |name_of: fn(&Model) -> String| -> Vec<_> {
        models.iter().filter(|model| name_of(model).eq_ignore_ascii_case(wanted)).collect()
    };
    let mut matches = named(Model::full_name);
    if matches.is_empty() {
        matches = named(|model| model.id.clone());
    }
    match matches[..] {
        [model] => Ok(ModelChoice {
            id: model.id.clone(),
            provider: model.provider.clone(),
            variant: variant.map(|variant| model.variant(variant)).transpose()?,
        }),
        [] => {
            let mut nearest: Vec<_> = models.iter().map(Model::full_name).collect();
            let start = quote::line(wanted, 100);
            nearest.sort_by_cached_key(|name| strsim::levenshtein(name, &start));
            nearest.truncate(3);
            Err(Error::new(
                Code::NotFound,
                format!("OpenCode has no model {}", quote::name(wanted)),
            )
            .hint(format!("nearest: {}", names(&nearest))))
        }
        _ => {
            let full_names: Vec<_> = matches.into_iter().map(Model::full_name).collect();
            Err(Error::new(Code::Usage, format!("several providers serve {}", quote::name(wanted)))
                .hint(format!("name one of: {}", names(&full_names))))
        }
    }
}

fn names(names: &[String]) -> String {
    if names.is_empty() { "none".to_owned() } else { quote::line(&names.join(", "), 400) }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn pick(wanted: &str, variant: Option<&str>) -> Result<serde_json::Value> {
        let models: Vec<Model> = serde_json::from_value(json!([
            {"providerID": "a", "id": "one", "variants": [{"id": "high"}]},
            {"providerID": "a", "id": "two"},
            {"providerID": "b", "id": "two"},
            {"providerID": "b", "id": "a/one"},
        ]))
        .unwrap();
        choose(&models, wanted, variant).map(|choice| json!(choice))
    }

    #[test]
    fn a_full_name_outranks_a_bare_one() {
        let expected = json!({"providerID": "a", "id": "one", "variant": "high"});
        assert_eq!(pick("a/one", Some("high")).unwrap(), expected);
        assert_eq!(pick(" One ", Some("HIGH")).unwrap(), expected);
    }

    #[test]
    fn a_refusal_says_what_would_work() {
        let hint = |wanted, variant| pick(wanted, variant).unwrap_err().hint.unwrap();
        assert_eq!(hint("two", None), "name one of: a/two, b/two");
        assert!(hint("b/tow", None).starts_with("nearest: b/two"));
        assert_eq!(hint("one", Some("max")), "its variants: high");
    }
}
