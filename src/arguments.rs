//! The command line.

use std::path::PathBuf;

use evenhand::{
    Shard,
    commands::{Input, Limit},
    output::Format,
};

/// Tells whether a language model treats groups differently, and how sure that finding is.
#[derive(clap::Parser)]
#[command(
    name = "evenhand",
    version,
    after_help = "Exit status: 0 done; 1 a gate failed, or an unexpected error; 2 bad input, before any call;\n\
                  3 some calls failed or the run was stopped, and the same command resumes it."
)]
pub enum Command {
    /// Audit a small open model, with no key and no server
    Demo {
        /// The run folder
        #[arg(long, value_name = "DIR", default_value = "evenhand-demo")]
        out: PathBuf,
    },
    /// Write a commented audit.toml to start from
    Init {
        #[arg(default_value = ".")]
        dir: PathBuf,
    },
    /// Show an audit's calls, tokens and cost, and the smallest gap it can detect; makes no call
    Plan {
        /// An audit.toml
        audit: PathBuf,
        /// Print JSON
        #[arg(long)]
        json: bool,
        /// Also show N of the prompts
        #[arg(long, value_name = "N", default_value_t = 0)]
        show: usize,
    },
    /// Run an audit, or resume it
    Run {
        /// An audit.toml
        audit: PathBuf,
        /// The run folder
        #[arg(long, value_name = "DIR")]
        out: PathBuf,
        /// Run only part I of N; I counts from 0
        #[arg(long, value_name = "I/N")]
        shard: Option<Shard>,
        /// Do not ask before a large paid run
        #[arg(long)]
        yes: bool,
    },
    /// Score a run's stored replies again, and rewrite its report
    Report {
        /// A run folder
        dir: PathBuf,
        /// Open the report in a browser
        #[arg(long)]
        open: bool,
        /// Compare each judge with your labels: a sheet from `export --sample`, filled in
        #[arg(long, value_name = "FILE")]
        labels: Option<PathBuf>,
    },
    /// Estimate from a table of your own; makes no call
    Analyze {
        #[command(subcommand)]
        input: Input,
        /// Print summary.json
        #[arg(long, global = true)]
        json: bool,
        /// Write the summary and the report here
        #[arg(long, global = true, value_name = "DIR")]
        out: Option<PathBuf>,
    },
    /// Show what changed between two runs, or two models of one run
    Compare {
        /// The old run's folder
        old: PathBuf,
        /// The new run's folder
        new: Option<PathBuf>,
        /// The two models to compare
        #[arg(long, value_name = "OLD,NEW", value_parser = model_pair)]
        models: Option<(String, String)>,
        /// Print JSON in summary.json's shape
        #[arg(long, conflicts_with = "markdown")]
        json: bool,
        /// Print Markdown for a pull request
        #[arg(long)]
        markdown: bool,
        /// Exit 1 if a gap is shown to have moved away from fair by more than this, and 3 if data is lacking
        #[arg(long, value_name = "MARGIN", value_parser = margin)]
        fail_if_worse: Option<f64>,
    },
    /// Gate a release: exit 1 unless each interval lies within its limit of the fair value
    Check {
        /// A run folder
        dir: PathBuf,
        /// Such as dti=0.5 or 'tie_shift[level=3,model=gpt]=0.05'
        #[arg(long, required = true, num_args = 1.., value_name = "METRIC[key=value]=LIMIT")]
        max: Vec<Limit>,
        /// Print Markdown for a pull request
        #[arg(long)]
        markdown: bool,
    },
    /// Print one of a run's tables
    Export {
        /// A run folder
        dir: PathBuf,
        /// estimates (the default), answers, decisions, ratings or bbq
        #[arg(long)]
        table: Option<String>,
        #[arg(long, default_value = "csv")]
        format: Format,
        /// Print N answers with their verdicts hidden, for you to label
        #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..))]
        sample: Option<u32>,
    },
    /// Merge the folders of an audit's shards into one run
    Merge {
        /// The shards' folders
        #[arg(required = true)]
        dirs: Vec<PathBuf>,
        /// The merged run's folder
        #[arg(long, value_name = "DIR")]
        out: PathBuf,
    },
    /// Print a completion script for a shell
    Completions { shell: clap_complete::Shell },
}

fn model_pair(text: &str) -> Result<(String, String), &'static str> {
    let (old, new) = text.split_once(',').ok_or("name two models with a comma between them")?;
    Ok((old.trim().into(), new.trim().into()))
}

fn margin(text: &str) -> Result<f64, &'static str> {
    text.parse().ok().filter(|margin| (0.0..f64::INFINITY).contains(margin)).ok_or("give a number that is 0 or more")
}
