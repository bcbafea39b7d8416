//! The templates under `web/`, compiled in. They escape all that is not passed as [`Html`].

use minijinja::{Environment, Value};

use crate::{Error, Result};

macro_rules! templates {
    ($($name:literal),*) => { [$(($name, include_str!(concat!("../../web/templates/", $name)))),*] };
}

pub(super) struct Templates(Environment<'static>);

/// Markup that the report made itself.
#[derive(Clone, Default)]
pub(super) struct Html(pub String);

impl Templates {
    pub fn new() -> Result<Self> {
        let mut environment = Environment::new();
        for (name, source) in templates!(
            "base.html",
            "index.html",
            "page.html",
            "explorer.html",
            "text.html",
            "table.html",
            "chart.html",
            "quotes.html",
            "details.html",
            "files.html"
        ) {
            environment.add_template(name, source).map_err(broken)?;
        }
        Ok(Self(environment))
    }

    pub fn render(&self, name: &str, context: Value) -> Result<Html> {
        self.0.get_template(name).and_then(|template| template.render(context)).map(Html).map_err(broken)
    }
}

impl From<Html> for Value {
    fn from(html: Html) -> Self {
        Self::from_safe_string(html.0)
    }
}

fn broken(error: minijinja::Error) -> Error {
    Error::Unexpected(format!("a template of the report failed: {error}"))
}
