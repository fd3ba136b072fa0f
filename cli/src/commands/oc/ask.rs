//! Putting a thread's ask to the person at the terminal.

use serde_json::Map;
use thatch_core::base::quote;
use thatch_core::opencode::ask::{Answer, Ask, AskKind};

use crate::ui::person::Person;

/// Asks the person to answer `ask`. Returns `None` if they leave it open.
pub fn prompt(person: &mut Person, ask: &Ask) -> Option<Answer> {
    let label = quote::name(&ask.label);
    if ask.kind == AskKind::Form {
        person.tell(format!("The thread has a form, {label}. Ctrl-D leaves it open."));
        return fill_in(person, ask);
    }
    person.tell(format!(
        "The thread asks for the permission {label}:\n{}",
        quote::block(&ask.detail, "  ")
    ));
    loop {
        let typed = person.ask("Allow it? [o]nce, [a]lways, [r]eject, or [l]eave it open:")?;
        match typed.to_lowercase().as_str() {
            "o" | "once" | "y" | "yes" => return Some(Answer::Once),
            "a" | "always" => return Some(Answer::Always),
            "r" | "reject" | "n" | "no" => return Some(Answer::Reject),
            "l" | "leave" => return None,
            _ => {}
        }
    }
}

fn fill_in(person: &mut Person, form: &Ask) -> Option<Answer> {
    let mut values = Map::new();
    for field in &form.fields {
        person.tell(field.describe());
        loop {
            let typed = person.ask(">")?;
            if typed.is_empty() && !field.required {
                break;
            }
            if !typed.is_empty()
                && let Some(value) = field.parse(&typed)
            {
                values.insert(field.key.clone(), value);
                break;
            }
            person.tell("That is no answer to this field.");
        }
    }
    Some(Answer::Form(values))
}
