//! A progress bar on stderr that appears only once the work has taken half a second.

use std::io::{IsTerminal, stderr};
use std::sync::mpsc;
use std::thread::JoinHandle;
use std::time::Duration;

use indicatif::{ProgressBar, ProgressDrawTarget, ProgressStyle};

use super::Ui;

/// Clears itself when dropped.
pub struct Progress {
    bar: ProgressBar,
    painter: Option<(mpsc::Sender<()>, JoinHandle<()>)>,
}

impl Ui {
    /// With no `steps` it is a spinner.
    pub fn progress(&self, what: &str, steps: usize) -> Progress {
        let bar = ProgressBar::with_draw_target(Some(steps as u64), ProgressDrawTarget::hidden());
        let painter = (stderr().is_terminal() && !self.flags.quiet).then(|| {
            let template = if steps == 0 {
                "{spinner} {msg}"
            } else {
                "{msg} [{bar:30}] {pos}/{len}"
            };
            let style = ProgressStyle::with_template(template)
                .unwrap_or_else(|_| ProgressStyle::default_bar());
            let bar = bar
                .clone()
                .with_style(style.progress_chars("=> "))
                .with_message(what.to_owned());
            let (stop, stopped) = mpsc::channel();
            let running = move |ms| {
                stopped.recv_timeout(Duration::from_millis(ms))
                    == Err(mpsc::RecvTimeoutError::Timeout)
            };
            let paint = move || {
                if running(500) {
                    bar.set_draw_target(ProgressDrawTarget::stderr());
                    bar.tick();
                    while running(100) {
                        bar.tick();
                    }
                    bar.finish_and_clear();
                }
            };
            (stop, std::thread::spawn(paint))
        });
        Progress { bar, painter }
    }
}

impl Progress {
    pub fn step(&self) {
        self.bar.inc(1);
    }
}

impl Drop for Progress {
    fn drop(&mut self) {
        if let Some((stop, painter)) = self.painter.take() {
            drop(stop);
            let _ = painter.join();
        }
    }
}
