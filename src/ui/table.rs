//! Aligned columns.

use console::measure_text_width;

use super::{Tone, Ui};

impl Ui {
    /// Cells may be painted. The last column is not padded, so it may be long.
    pub fn table(&self, header: &[&str], rows: Vec<Vec<String>>) {
        let header = header
            .iter()
            .map(|title| self.paint(Tone::Dim, title))
            .collect();
        let rows: Vec<Vec<String>> = std::iter::once(header).chain(rows).collect();
        let width = |column| {
            rows.iter()
                .filter_map(|row| row.get(column))
                .map(|cell: &String| measure_text_width(cell))
                .max()
        };
        let widths: Vec<usize> = (0..).map_while(width).collect();
        for row in &rows {
            let pad = |(cell, width): (&String, &usize)| {
                format!("{cell}{}", " ".repeat(width + 2 - measure_text_width(cell)))
            };
            self.line(
                row.iter()
                    .zip(&widths)
                    .map(pad)
                    .collect::<String>()
                    .trim_end(),
            );
        }
    }
}
