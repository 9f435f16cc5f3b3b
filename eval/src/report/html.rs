//! The page template and stylesheet of every report: one self-contained HTML file.
//!
//! ```
//! use polyseme_eval::html::{Page, render_data_script, escape};
//!
//! let body = format!("<p>{}</p>{}", escape("a < b"), render_data_script("words", &["</script>"]));
//! let page = Page { title: "Words", body: &body, ..Page::default() }.render();
//! assert_eq!(page.matches("</script>").count(), page.matches("<script").count());
//! ```

use askama::Template;
use askama::filters::Html;
use serde::Serialize;

/// The CSS of sentence cards, phrase chips and candidate tables.
pub const COMPARISON_STYLE: &str = include_str!("../../templates/comparison.css");

/// `title` and `subtitle` are text. The other fields are trusted code, so text in them must have
/// gone through [`escape`], [`render_data_script`] or a template.
#[derive(Default, Template)]
#[template(path = "page.html")]
pub struct Page<'a> {
    pub title: &'a str,
    pub subtitle: &'a str,
    /// CSS beyond the shared stylesheet.
    pub style: &'a str,
    pub body: &'a str,
    /// JavaScript that runs after the body is parsed.
    pub script: &'a str,
    /// Whether the script may send requests to the page's own origin.
    pub can_fetch: bool,
}

impl Page<'_> {
    pub fn render(&self) -> String {
        Template::render(self).expect("rendering string fields cannot fail")
    }
}

/// Escapes `text` for use inside an element or a quoted attribute.
pub fn escape(text: &str) -> String {
    let Ok(escaped) = askama::filters::escape(text, Html);
    escaped.to_string()
}

/// An element that holds `value` as JSON, which a page's script gets with `pageData(id)`.
///
/// # Panics
/// If `value` cannot be serialised as JSON, such as a map with non-string keys.
pub fn render_data_script(id: &str, value: &impl Serialize) -> String {
    let json = serde_json::to_string(value).expect("`value` is serializable as JSON");
    // Without `<`, no text can close the element or open a comment.
    let json = json.replace('<', "\\u003c");
    format!("<script type=\"application/json\" id=\"{}\">{json}</script>\n", escape(id))
}
