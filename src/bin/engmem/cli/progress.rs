//! The progress bar, drawn on standard error when that is a terminal.

use std::io::{self, IsTerminal, Write};
use std::sync::{Mutex, PoisonError};
use std::thread;
use std::time::Duration;

use engmem::{Progress, Task};
use indicatif::{ProgressBar, ProgressDrawTarget, ProgressStyle};

/// There is one terminal, so there is one bar. A download may report from another thread.
static BAR: Mutex<Option<(Task, ProgressBar)>> = Mutex::new(None);

/// Work that is over by then shows no bar.
const MOMENT: Duration = Duration::from_millis(400);

pub fn show(progress: Progress) {
    if progress.done >= progress.total {
        return clear();
    }
    let mut shown = BAR.lock().unwrap_or_else(PoisonError::into_inner);
    if let Some((_, other)) = shown.take_if(|(task, _)| *task != progress.task) {
        other.finish_and_clear();
    }
    let (_, bar) = shown.get_or_insert_with(|| (progress.task, begin(progress)));
    bar.set_position(progress.done);
}

pub fn clear() {
    if let Some((_, bar)) = BAR.lock().unwrap_or_else(PoisonError::into_inner).take() {
        bar.finish_and_clear();
    }
}

/// The bar appears after a moment, even if the first step takes longer than that.
fn begin(progress: Progress) -> ProgressBar {
    let (bar, task) = (bar(progress), progress.task);
    let own = bar.downgrade();
    let appear = move || {
        thread::sleep(if task == Task::Download { Duration::ZERO } else { MOMENT });
        let _shown = BAR.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(bar) = own.upgrade().filter(|bar| !bar.is_finished()) {
            bar.set_draw_target(ProgressDrawTarget::stderr());
            bar.tick();
        }
    };
    if io::stderr().is_terminal() {
        let _ = thread::Builder::new().spawn(appear);
    }
    bar
}

fn bar(progress: Progress) -> ProgressBar {
    let (label, amount) = match progress.task {
        Task::Download => {
            ("Downloading the embedding model", "{decimal_bytes}/{decimal_total_bytes}")
        }
        Task::Import => ("Importing", "{human_pos}/{human_len}"),
        Task::Recompute => ("Scoring", "{human_pos}/{human_len}"),
        Task::Check => ("Checking memories against the code", "{human_pos}/{human_len}"),
        Task::Documents => ("Checking documents against the code", "{human_pos}/{human_len}"),
        Task::Leads => ("Looking for sentences to reread", "{human_pos}/{human_len}"),
        Task::TakeIn => ("Taking in the team's memory", "{human_pos}/{human_len}"),
        Task::Suggest => ("Reading commits", "{human_pos}/{human_len}"),
        Task::Recheck => ("Waiting for answers", "{human_pos}/{human_len}"),
        _ => ("Embedding", "{human_pos}/{human_len}"),
    };
    if progress.task == Task::Download && !io::stderr().is_terminal() {
        // The one use of the network deserves a line in a log, where no bar is drawn.
        let _ = writeln!(io::stderr(), "{label}…");
    }
    let style =
        ProgressStyle::with_template(&format!("{label} [{{bar:30}}] {amount}, {{eta}} left"));
    ProgressBar::with_draw_target(Some(progress.total), ProgressDrawTarget::hidden())
        .with_style(style.unwrap_or_else(|_| ProgressStyle::default_bar()).progress_chars("=> "))
}
