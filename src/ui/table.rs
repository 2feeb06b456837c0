//! Aligned columns.

use comfy_table::{ColumnConstraint, ContentArrangement, Table, presets};

use super::output::{Tone, Ui};

/// With less room than this, wrapping the last column would be harder to read than letting the line run over.
const NARROWEST_WRAP: u16 = 20;
const GAP: u16 = 2;

impl Ui {
    /// Cells may be painted. On a terminal the last column wraps, so it may be long.
    pub fn table(&self, header: &[&str], rows: Vec<Vec<String>>) {
        for line in self.table_lines(header, rows) {
            self.line(line);
        }
    }

    /// Gives the lines that [`Self::table`] prints.
    pub fn table_lines(&self, header: &[&str], rows: Vec<Vec<String>>) -> Vec<String> {
        let mut table = Table::new();
        table.load_style(presets::NOTHING);
        table.set_header(header.iter().map(|title| self.paint(Tone::Dim, title)));
        table.add_rows(rows);

        let last = header.len().saturating_sub(1);
        for column in table.column_iter_mut() {
            if column.index == last {
                column.set_padding((0, 0));
            } else {
                column
                    .set_padding((0, GAP))
                    .set_constraint(ColumnConstraint::ContentWidth);
            }
        }
        let widths = table.column_max_content_widths();
        let needed = widths.iter().take(last).fold(NARROWEST_WRAP, |sum, width| {
            sum.saturating_add(width.saturating_add(GAP))
        });
        if self.is_terminal() && table.width().is_some_and(|screen| screen >= needed) {
            table.set_content_arrangement(ContentArrangement::Dynamic);
        }
        table.lines().map(|line| line.trim_end().into()).collect()
    }
}
