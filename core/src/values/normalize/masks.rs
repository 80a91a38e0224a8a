//! The masks that work on the value itself: rules by path, rules by field, and the defaults.

use super::defaults::{TIMESTAMP, default_masks, default_masks_but};
use super::meaning;
use super::{CodeAction, Recipe, Tally};
use crate::base::error::{Error, ErrorKind, Result};
use crate::values::json::path::Trail;
use crate::values::json::{Object, Value, tag};
use crate::values::rule::{MaskAs, Rule, Selected};

pub fn apply(recipe: &Recipe, value: &mut Value, tally: &mut Tally) -> Result<()> {
    let masks =
        |rule: &&Rule| rule.spec.mask.is_some() || rule.spec.mask_as.is_some() || rule.spec.keep || rule.spec.number;
    let selected = Selected::new(recipe.rules.iter().copied().filter(masks), value);
    let defaults =
        !recipe.without_defaults && !recipe.code.iter().any(|(_, action)| matches!(action, CodeAction::NoDefaults));
    // Most values have nothing to mask, and looking is cheaper than the full visit.
    if recipe.rules.is_empty() && recipe.code.is_empty() && !has_default_mask(value) {
        return Ok(());
    }
    Masker { recipe, selected: &selected, tally, narrowed: Vec::new() }.visit(value, &Trail::Root, defaults)
}

fn has_default_mask(value: &Value) -> bool {
    match value {
        Value::String(text) => default_masks(text).is_some(),
        Value::Array(items) => items.iter().any(has_default_mask),
        Value::Object(object) => {
            object.iter().any(|(key, item)| default_masks(key).is_some() || has_default_mask(item))
        }
        Value::Null | Value::Bool(_) | Value::Number(_) => false,
    }
}

struct Masker<'a> {
    recipe: &'a Recipe<'a>,
    selected: &'a Selected<'a>,
    tally: &'a mut Tally,
    /// The rules that work on parts of text, and that select this node or one above it.
    narrowed: Vec<&'a Rule>,
}

impl Masker<'_> {
    fn visit(&mut self, value: &mut Value, trail: &Trail, defaults: bool) -> Result<()> {
        let here = self.selected.at(value);
        // Numbering guards more than a mask does, so it wins where both are asked for.
        let numbered = here.iter().any(|rule| rule.spec.number);
        let mut whole = here
            .iter()
            .filter(|rule| !numbered && rule.substitution.is_none() && rule.spec.mask_text().is_some())
            .peekable();
        if let Some(text) = whole.peek().and_then(|rule| rule.spec.mask_text()) {
            *value = text.into();
            for rule in whole {
                self.tally.hit(&rule.label, 1);
            }
            self.tally.masked(trail, 1);
            return Ok(());
        }
        if let Some((rule, text)) =
            here.iter().filter(|_| !numbered).find_map(|rule| Some((rule, self.whole_meaning(rule, value)?)))
        {
            *value = text.into();
            self.tally.hit(&rule.label, 1);
            self.tally.masked(trail, 1);
            return Ok(());
        }
        if tag::is_opaque(value) && tag::scalar(value).is_none() {
            return Ok(());
        }
        let is_typed = tag::scalar(value).is_some_and(|(name, _)| name != "path");
        let defaults = defaults && !numbered && !is_typed && !here.iter().any(|rule| rule.spec.keep);
        let inherited = self.narrowed.len();
        self.narrowed.extend(here.iter().filter(|rule| rule.substitution.is_some() || rule.spec.mask_as.is_some()));
        match value {
            Value::String(text) => self.mask_text(text, trail, defaults)?,
            Value::Array(items) => {
                for (index, item) in items.iter_mut().enumerate() {
                    let is_pair = matches!(trail, Trail::Key(_, tag::MAP));
                    let trail = Trail::Index(trail, index);
                    if let (true, Some([Value::String(key), inner])) =
                        (is_pair, item.as_array_mut().map(Vec::as_mut_slice))
                    {
                        self.replace_field(key, inner, &trail);
                    }
                    self.visit(item, &trail, defaults)?;
                }
            }
            Value::Object(object) => {
                let is_file =
                    object.get(tag::TYPE).is_some_and(|name| name == tag::FILE) && object.contains_key("extension");
                // In an instance or a file, a token would otherwise be found in the name of its type.
                let is_about_tokens = self.narrowed.iter().any(|rule| rule.spec.mask_as == Some(MaskAs::Token));
                for (key, item) in object.iter_mut() {
                    if (is_file && key != "text") || (is_about_tokens && key == tag::TYPE) {
                        continue;
                    }
                    let trail = Trail::Key(trail, key);
                    if self.replace_field(key, item, &trail) {
                        // The replacement's nodes may have the addresses of selected ones that are gone.
                        let selected = &Selected::default();
                        let recipe = &Recipe::default();
                        Masker { recipe, selected, tally: self.tally, narrowed: Vec::new() }
                            .visit(item, &trail, defaults)?;
                    } else {
                        self.visit(item, &trail, defaults)?;
                    }
                }
                if defaults {
                    self.mask_keys(object, trail)?;
                }
            }
            Value::Null | Value::Bool(_) | Value::Number(_) => {}
        }
        self.narrowed.truncate(inherited);
        Ok(())
    }

    /// Applies the last field rule for `key`, if there is one.
    fn replace_field(&mut self, key: &str, value: &mut Value, trail: &Trail) -> bool {
        for (label, action) in self.recipe.code.iter().rev() {
            if let CodeAction::Field(field, replacement) = action
                && field == key
            {
                value.clone_from(replacement);
                self.tally.hit(label, 1);
                self.tally.masked(trail, 1);
                return true;
            }
        }
        false
    }

    fn mask_text(&mut self, text: &mut String, trail: &Trail, defaults: bool) -> Result<()> {
        // The masks that keep meaning come first, since they take the place of the default ones.
        for kind in [MaskAs::Checkout, MaskAs::Time, MaskAs::Token, MaskAs::Type] {
            self.apply_narrowed(Some(kind), text, trail)?;
        }
        let guards_all_times = |rule: &&Rule| rule.spec.mask_as == Some(MaskAs::Time) && rule.substitution.is_none();
        let keeps_times = self.recipe.keeps_times || self.narrowed.iter().any(guards_all_times);
        let left_out = if keeps_times { Some(TIMESTAMP) } else { None };
        if defaults && let Some((masked, count)) = default_masks_but(text, left_out) {
            *text = masked;
            self.tally.masked(trail, count);
        }
        self.apply_narrowed(None, text, trail)
    }

    fn apply_narrowed(&mut self, kind: Option<MaskAs>, text: &mut String, trail: &Trail) -> Result<()> {
        let setting = self.recipe.setting;
        for rule in self.narrowed.iter().filter(|rule| rule.spec.mask_as == kind) {
            let meaning = |part: &str| match kind? {
                MaskAs::Checkout => setting.checkout(part),
                MaskAs::Time => setting.times(part, &rule.spec.except),
                MaskAs::Token => meaning::token(part).map(|masked| (masked, 1)),
                MaskAs::Type => rule.substitution.as_ref().map(|_| (meaning::type_of_text(part), 1)),
            };
            let of_match = |part: &str| {
                let as_number = if kind == Some(MaskAs::Time) { setting.time_of_number(part) } else { None };
                as_number.or_else(|| meaning(part).map(|(masked, _)| masked))
            };
            let masked = match (&rule.substitution, kind) {
                (Some(substitution), None) => substitution.apply(text),
                (Some(substitution), Some(_)) => substitution.apply_with(text, of_match),
                (None, _) => Ok(meaning(text)),
            };
            if let Some((masked, count)) = masked.map_err(|error| error.about(&rule.label))? {
                *text = masked;
                self.tally.hit(&rule.label, count);
                self.tally.masked(trail, count);
            }
        }
        Ok(())
    }

    /// What `rule` makes of a value that it selects, where that is not a matter of text.
    fn whole_meaning(&self, rule: &Rule, value: &Value) -> Option<String> {
        match (rule.spec.mask_as?, value) {
            _ if rule.substitution.is_some() => None,
            (MaskAs::Type, _) => Some(meaning::type_of(value)),
            (MaskAs::Time, Value::Number(number)) => self.recipe.setting.time_of_number(number.as_str()),
            _ => None,
        }
    }

    fn mask_keys(&mut self, object: &mut Object, trail: &Trail) -> Result<()> {
        let renamed: Vec<_> = object.keys().filter_map(|key| Some((key.clone(), default_masks(key)?))).collect();
        for (key, (masked, count)) in renamed {
            self.tally.masked(&Trail::Key(trail, &masked), count);
            let item = object.remove(&key).unwrap_or_default();
            if object.insert(masked.clone(), item).is_some() {
                let message = format!("two keys of {} both become {masked:?} under the default masks", trail.exact());
                return Err(Error::new(ErrorKind::BadValue, message)
                    .hint("capture list(mapping.items()), or exempt that path with a `keep` rule or scrub=False"));
            }
        }
        Ok(())
    }
}
