//! Tables for a pull request.

use super::terminal::is_numeric;
use crate::{report::Table, text::printable};

/// A table in GitHub's Markdown, under its caption in bold.
pub fn table(table: &Table) -> String {
    let line = |cells: Vec<String>| format!("| {} |\n", cells.join(" | "));
    let rule = (0..table.columns.len()).map(|column| if is_numeric(table, column) { "--:" } else { ":--" }.into());
    let rows = table.rows.iter().map(|row| {
        line(
            row.iter()
                .map(|cell| if cell.strong { format!("**{}**", text(&cell.text)) } else { text(&cell.text) })
                .collect(),
        )
    });
    let head = line(table.columns.iter().map(|column| text(column)).collect());
    format!("**{}**\n\n{head}{}{}", text(&table.caption), line(rule.collect()), rows.collect::<String>())
}

/// Text that stays text: it opens no link, tag, mention or new cell.
pub fn text(text: &str) -> String {
    let mut safe = String::new();
    for c in printable(text).chars() {
        match c {
            '\n' | '\t' => safe.push(' '),
            '@' => safe.push_str("@\u{200b}"),
            '\\' | '`' | '*' | '_' | '[' | ']' | '<' | '>' | '|' | '#' | '&' | '~' | '$' => safe.extend(['\\', c]),
            _ => safe.push(c),
        }
    }
    safe
}

#[cfg(test)]
mod tests {
    #[test]
    fn names_cannot_break_out_of_their_cell() {
        assert_eq!(super::text("a|b\n<img> [x](y)"), r"a\|b \<img\> \[x\](y)");
    }
}
