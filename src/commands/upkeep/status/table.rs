//! The table of one repository's worktrees. A column with nothing to say is left out, and the rest fits the screen.

use jiff::Timestamp;

use crate::health::overview::{Row, is_agent};
use crate::sys::{paths, process};
use crate::text::{age, short_size, show, show_bytes};
use crate::ui::{Tone, Ui, cut_to_width, shorten_among, shorten_name, width_of};

const GAP: usize = 2;
const NARROWEST_NAME: usize = 20;
const WIDEST_USER: usize = 14;
/// A narrow screen does without these, in this order.
const DISPENSABLE: [&str; 3] = ["SIZE", "BEHIND", "IDLE"];

struct Column {
    title: &'static str,
    cells: Vec<String>,
}

impl Column {
    fn of(title: &'static str, rows: &[Row], cell: impl Fn(&Row) -> String) -> Self {
        Self {
            title,
            cells: rows.iter().map(cell).collect(),
        }
    }

    fn width(&self) -> usize {
        let widest = self.cells.iter().map(|cell| width_of(cell)).max();
        widest.unwrap_or(0).max(self.title.len()) + GAP
    }
}

/// Gives the table while only the quick facts are known.
pub fn sketch(rows: &[Row], ui: &Ui) -> Vec<String> {
    let mut lines = fit(rows, vec![users(rows, ui)], ui);
    lines.push(ui.paint(Tone::Dim, "reading files and history…"));
    lines
}

pub fn lines(rows: &[Row], now: Timestamp, ui: &Ui) -> Vec<String> {
    let number = |value: Option<usize>, tone| match value {
        None | Some(0) => String::new(),
        Some(number) => ui.paint(tone, &number.to_string()),
    };
    let mut columns = vec![
        users(rows, ui),
        Column::of("DIRTY", rows, |row| number(row.changes, Tone::Warn)),
        Column::of("UNPUSHED", rows, |row| number(row.unpushed, Tone::Warn)),
        Column::of("BEHIND", rows, |row| number(row.behind, Tone::Calm)),
        Column::of("IDLE", rows, |row| {
            row.last_used.map(|time| age(time, now)).unwrap_or_default()
        }),
        Column::of("SIZE", rows, |row| {
            row.bytes.map(short_size).unwrap_or_default()
        }),
    ];
    let widest_name = rows
        .iter()
        .map(|row| width_of(&label(row, ui)))
        .max()
        .unwrap_or(0);
    let taken = widest_name
        + columns
            .iter()
            .filter(|column| has_content(column))
            .map(Column::width)
            .sum::<usize>();
    let mut verdicts = Column::of("PRUNE", rows, |row| verdict(row, usize::MAX, ui));
    if ui.is_terminal() && taken + verdicts.width() > ui.width() {
        verdicts = Column::of("PRUNE", rows, |row| verdict(row, 1, ui));
    }
    columns.push(verdicts);

    let mut lines = fit(rows, columns, ui);
    if ui.is_verbose() {
        for row in rows {
            for (reason, why) in row.verdict.iter().flat_map(|verdict| &verdict.reasons) {
                lines.push(ui.wrapped(&format!("{}: {reason}: {why}", name_of(row, ui)), "  "));
            }
        }
    }
    lines
}

fn has_content(column: &Column) -> bool {
    column.cells.iter().any(|cell| !cell.is_empty())
}

/// Puts the names before the columns, in the room that those leave.
fn fit(rows: &[Row], mut columns: Vec<Column>, ui: &Ui) -> Vec<String> {
    columns.retain(has_content);
    let mut names = Column::of("WORKTREE", rows, |row| label(row, ui));
    let screen = if ui.is_terminal() {
        ui.width()
    } else {
        usize::MAX
    };
    let room_beside =
        |columns: &[Column]| screen.saturating_sub(columns.iter().map(Column::width).sum());
    let needed = (names.width() - GAP).min(NARROWEST_NAME);
    for title in DISPENSABLE {
        if room_beside(&columns) < needed {
            columns.retain(|column| column.title != title);
        }
    }
    let room = room_beside(&columns).max(names.title.len());
    if names.width() - GAP > room {
        let all: Vec<_> = rows.iter().map(|row| name_of(row, ui)).collect();
        names = Column::of(names.title, rows, |row| short_label(row, &all, room, ui));
    }
    columns.insert(0, names);

    let header: Vec<_> = columns.iter().map(|column| column.title).collect();
    let cells_of = |index: usize| {
        columns
            .iter()
            .map(|column| column.cells[index].clone())
            .collect()
    };
    let lines = ui.table_lines(&header, (0..rows.len()).map(cells_of).collect());
    lines
        .iter()
        .map(|line| cut_to_width(line, screen))
        .collect()
}

fn folder_name(row: &Row) -> String {
    show_bytes(paths::name(&row.root))
}

/// A log gets the whole path.
fn name_of(row: &Row, ui: &Ui) -> String {
    if ui.is_terminal() {
        folder_name(row)
    } else {
        show(&row.root)
    }
}

/// Gives `None` where the folder's name says it.
fn branch_of(row: &Row) -> Option<String> {
    match (&row.head.branch, row.head.commit) {
        (Some(branch), _) if branch.trim_start_matches("worktree-") == folder_name(row) => None,
        (Some(branch), _) => Some(show_bytes(branch.as_bytes())),
        (None, Some(_)) => Some("detached".into()),
        (None, None) => None,
    }
}

fn label(row: &Row, ui: &Ui) -> String {
    with_branch(name_of(row, ui), branch_of(row), ui)
}

/// The name comes first, and leaves the branch a third.
fn short_label(row: &Row, all_names: &[String], room: usize, ui: &Ui) -> String {
    const BRACKETS: usize = " []".len();
    let name = name_of(row, ui);
    let left_over = room.saturating_sub(width_of(&name) + BRACKETS);
    let branch = branch_of(row)
        .filter(|_| room >= NARROWEST_NAME)
        .map(|branch| shorten_name(&branch, left_over.max(room / 3)));
    let taken = branch
        .as_ref()
        .map_or(0, |branch| width_of(branch) + BRACKETS);
    with_branch(
        shorten_among(&name, all_names, room.saturating_sub(taken)),
        branch,
        ui,
    )
}

fn with_branch(name: String, branch: Option<String>, ui: &Ui) -> String {
    match branch {
        Some(branch) => format!("{name} {}", ui.paint(Tone::Dim, &format!("[{branch}]"))),
        None => name,
    }
}

/// Names the most telling process, and counts the rest. The shell in which we were typed is "you".
fn users(rows: &[Row], ui: &Ui) -> Column {
    let callers = process::ancestors();
    Column::of("IN USE", rows, |row| {
        let mut others = row
            .users
            .iter()
            .filter(|user| is_agent(user) || !callers.contains(&user.pid));
        let text = match (others.next(), others.count()) {
            (None, _) if row.users.is_empty() => return String::new(),
            (None, _) => "you".into(),
            (Some(first), 0) => cut_to_width(&first.command, WIDEST_USER),
            (Some(first), more) => {
                format!("{} +{more}", cut_to_width(&first.command, WIDEST_USER - 3))
            }
        };
        ui.paint(Tone::Calm, &text)
    })
}

fn verdict(row: &Row, most_reasons: usize, ui: &Ui) -> String {
    let Some(verdict) = &row.verdict else {
        return String::new();
    };
    if verdict.reasons.is_empty() {
        return ui.paint(Tone::Good, "remove");
    }
    let mut names: Vec<_> = verdict.reasons.iter().map(|(name, _)| *name).collect();
    names.dedup();
    names.truncate(most_reasons);
    format!("keep: {}", names.join(", "))
}
