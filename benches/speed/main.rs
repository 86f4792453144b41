//! `cargo bench`: times the built binary, each measure against a baseline from the same run.

mod actionlint;
mod bernstein;
mod editing;
mod formats;
mod lint;
#[path = "../../tests/integration/support/lsp_client.rs"]
mod lsp_client;
mod polling;
mod raymond;
mod rig;
mod roast;
mod running;
mod scenarios;
mod scratch;
mod table;
mod timing;

use std::fs;
use std::path::PathBuf;

use anyhow::{Context, Result};
use clap::builder::RangedU64ValueParser;
use clap::{Parser, ValueEnum};

use crate::formats::{FORMATS, Format};
use crate::table::Row;

// The binary's own, or the parse that serves as baseline would be slower than the one inside it.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

/// Times waypost on generated workflows
#[derive(Parser)]
#[command(bin_name = "cargo bench --")]
struct Options {
    /// The size of the workflow to lint and edit
    #[arg(long, value_name = "N", default_value_t = 1000, value_parser = at_least(2))]
    states: usize,
    /// The length of each chain of scripts to run
    #[arg(long, value_name = "N", default_value_t = 500, value_parser = at_least(1))]
    scripts: usize,
    /// The length of the polling loop
    #[arg(long, value_name = "N", default_value_t = 100_000, value_parser = at_least(10))]
    transitions: usize,
    /// What to measure
    #[arg(
        long,
        value_name = "NAME",
        value_delimiter = ',',
        default_value = "lint,editing,run,scenarios,actionlint"
    )]
    only: Vec<Group>,
    /// Write the generated Raymond workflow to this file, and measure nothing
    #[arg(long, value_name = "FILE")]
    write: Option<PathBuf>,
    /// `cargo bench` passes this, and `cargo test --all-targets` does not.
    #[arg(long, hide = true)]
    bench: bool,
}

#[derive(Clone, Copy, ValueEnum)]
enum Group {
    /// The whole `lint` process
    Lint,
    /// The language server
    Editing,
    /// Chains of scripts, and a graph of uneven chains; needs Ruby
    Run,
    /// `waypost test`
    Scenarios,
    /// Memory and resume time of a long loop; takes minutes
    Polling,
    /// `lint` against actionlint, if that is on the PATH
    Actionlint,
}

impl Group {
    fn measure(self, options: &Options) -> Vec<Row> {
        let each_format = |measure: fn(&Format, &str) -> Vec<Row>| {
            FORMATS.iter().flat_map(|it| measure(it, &(it.generate)(options.states))).collect()
        };
        match self {
            Self::Lint => each_format(lint::measure),
            Self::Editing => each_format(editing::measure),
            Self::Run => running::measure(options.scripts),
            Self::Scenarios => scenarios::measure(),
            Self::Polling => polling::measure(options.transitions),
            Self::Actionlint => each_format(actionlint::measure),
        }
    }
}

fn at_least(minimum: u64) -> RangedU64ValueParser<usize> {
    (minimum..).into()
}

fn main() -> Result<()> {
    // Looked for before parsing, since a test run brings options of its own.
    if !std::env::args().any(|argument| argument == "--bench") {
        return Ok(());
    }
    let options = Options::parse();
    if let Some(path) = &options.write {
        let text = raymond::realistic(options.states);
        return fs::write(path, text).with_context(|| format!("cannot write {}", path.display()));
    }
    if cfg!(debug_assertions) {
        eprintln!("This build is not optimised, so its figures mean little.");
    }
    for format in FORMATS {
        let kilobytes = (format.generate)(options.states).len() / 1000;
        println!("{}: {} steps, {kilobytes} KB", format.name, options.states);
    }
    let rows: Vec<_> = options.only.iter().flat_map(|group| group.measure(&options)).collect();
    print!("\n{}", table::render(&rows));
    Ok(())
}
