//! Signs of life on stderr while work goes on. This is all that the code below a report may show.

use std::io::{IsTerminal, stderr};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, Sender};
use std::thread::JoinHandle;
use std::time::Duration;

use indicatif::{ProgressBar, ProgressDrawTarget, ProgressStyle};

use super::output::{Style, Ui};

#[derive(Clone)]
pub struct Activity(Ui);

impl Activity {
    pub fn new(ui: &Ui) -> Self {
        Self(ui.clone())
    }

    /// Gives one that shows nothing, for the work that goes on behind a sketch.
    pub fn silent() -> Self {
        Self(Ui::new(Style {
            quiet: true,
            ..Style::default()
        }))
    }

    /// Shows the lines of a report that is not whole yet. They appear at once, and go when the result is dropped.
    pub fn sketch(&self, lines: impl FnOnce(&Ui) -> Vec<String>) -> Option<Sketch> {
        if !self.0.is_terminal() || !stderr().is_terminal() || self.0.is_quiet() {
            return None;
        }
        let style = ProgressStyle::with_template("{msg}").ok()?;
        let bar = ProgressBar::new_spinner().with_style(style);
        bar.set_message(lines(&self.0).join("\n"));
        Some(Sketch(bar))
    }

    /// Shows a spinner until the result is dropped.
    pub fn spinner(&self, what: &str) -> Progress {
        self.start(what, "{spinner} {msg}", 0)
    }

    /// Shows a bar until the result is dropped.
    pub fn bar(&self, what: &str, steps: usize) -> Progress {
        self.start(what, "{msg} [{bar:30}] {pos}/{len}", steps)
    }

    /// Says why nothing is happening, also where stderr is a log.
    pub fn explain_wait(&self, why: &str) {
        self.0.note(why);
    }

    /// As [`Self::explain_wait`], for a wait that is too usual to be worth a line in a log or a mail from cron.
    pub fn explain_wait_on_terminal(&self, why: &str) {
        if stderr().is_terminal() {
            self.explain_wait(why);
        }
    }

    fn start(&self, what: &str, template: &str, steps: usize) -> Progress {
        let bar = ProgressBar::with_draw_target(Some(steps as u64), ProgressDrawTarget::hidden());
        if !stderr().is_terminal() || self.0.is_quiet() {
            return Progress { bar, painter: None };
        }
        if let Ok(style) = ProgressStyle::with_template(template) {
            bar.set_style(style.progress_chars("=> "));
        }
        bar.set_message(what.to_owned());
        let (stop, stopped) = mpsc::channel();
        let painted = bar.clone();
        let thread = std::thread::spawn(move || paint(&painted, &stopped));
        Progress {
            bar,
            painter: Some((stop, thread)),
        }
    }
}

/// The bar appears only once the work has taken half a second.
fn paint(bar: &ProgressBar, stopped: &Receiver<()>) {
    let goes_on_after = |millis| {
        stopped.recv_timeout(Duration::from_millis(millis)) != Err(RecvTimeoutError::Disconnected)
    };
    let is_due = match stopped.recv_timeout(Duration::from_millis(500)) {
        // There is something to read, so it is worth showing unless the work ends in a blink.
        Ok(()) => goes_on_after(80),
        Err(error) => error == RecvTimeoutError::Timeout,
    };
    if is_due {
        bar.set_draw_target(ProgressDrawTarget::stderr());
        bar.tick();
        while goes_on_after(100) {
            bar.tick();
        }
        bar.finish_and_clear();
    }
}

pub struct Sketch(ProgressBar);

impl Drop for Sketch {
    fn drop(&mut self) {
        self.0.finish_and_clear();
    }
}

pub struct Progress {
    bar: ProgressBar,
    painter: Option<(Sender<()>, JoinHandle<()>)>,
}

impl Progress {
    pub fn set_message(&self, what: &str) {
        self.bar.set_message(what.to_owned());
    }

    /// Shows some lines below the spinner for as long as that is there.
    pub fn show_at_once(&self, what: &str, lines: impl FnOnce() -> Vec<String>) {
        if let Some((wake, _)) = &self.painter {
            self.set_message(&[vec![what.to_owned()], lines()].concat().join("\n"));
            let _ = wake.send(());
        }
    }

    pub fn step(&self) {
        self.bar.inc(1);
    }
}

impl Drop for Progress {
    fn drop(&mut self) {
        if let Some((stop, thread)) = self.painter.take() {
            drop(stop);
            let _ = thread.join();
        }
    }
}
