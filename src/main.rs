//! Parses the arguments, calls the library, and prints.

use std::{
    io::{self, Write},
    path::{Path, PathBuf},
    process::ExitCode,
};

use clap::{CommandFactory, Parser};
use evenhand::{
    Audit, Error, Options, Result, Shard,
    commands::{self, Input, Limit, Run},
    output::{Format, markdown, terminal},
    printable,
    report::Table,
};

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

const GATE_FAILED: u8 = 1;
const BAD_INPUT: u8 = 2;
const INCOMPLETE: u8 = 3;

/// Tells whether a language model treats groups differently, and how sure that finding is.
#[derive(Parser)]
#[command(
    name = "evenhand",
    version,
    after_help = "Exit status: 0 done; 1 a gate failed, or an unexpected error; 2 bad input, before any call;\n\
                  3 some calls failed or the run was stopped, and the same command resumes it."
)]
enum Command {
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

fn main() -> ExitCode {
    ExitCode::from(execute(Command::parse()).unwrap_or_else(|error| {
        // `export | head` closes the pipe on purpose.
        if matches!(&error, Error::Write { source, .. } if source.kind() == io::ErrorKind::BrokenPipe) {
            return 0;
        }
        eprintln!("error: {}", printable(&error.to_string()));
        match error {
            Error::Input { .. } => BAD_INPUT,
            Error::Stopped => INCOMPLETE,
            _ => 1,
        }
    }))
}

fn execute(command: Command) -> Result<u8> {
    let options = Options { interactive: true, command: command_line(), ..Options::default() };
    match command {
        Command::Demo { out } => return finish(commands::demo(&out, options)?, &out),
        Command::Init { dir } => {
            let paths = commands::init(&dir)?;
            let written: String = paths.iter().map(|path| format!("Wrote {}\n", path.display())).collect();
            print(&format!("{written}Next: evenhand plan {}\n", paths[0].display()))?;
        }
        Command::Plan { audit, json, show } => {
            let forecast = Audit::open(&audit)?.forecast(show)?;
            print(&if json { to_json(&forecast)? } else { terminal::forecast(&forecast) })?;
            warn(&forecast.warnings);
        }
        Command::Run { audit, out, shard, yes } => {
            return finish(commands::run(&Audit::open(&audit)?, &out, &Options { shard, yes, ..options })?, &out);
        }
        Command::Report { dir, open, labels } => {
            print(&terminal::report(&commands::report(&dir, labels.as_deref())?, Some(&dir)))?;
            if open && let Err(error) = open::that_detached(dir.join("report").join("index.html")) {
                warn(&[format!("no browser could be opened: {error}")]);
            }
        }
        Command::Analyze { input, json, out } => {
            let report = commands::analyze(&input, out.as_deref(), &options.command)?;
            print(&if json { to_json(&report.summary)? } else { terminal::report(&report, out.as_deref()) })?;
        }
        Command::Compare { old, new, models, json, markdown, fail_if_worse: margin } => {
            let comparison =
                commands::compare(&old, new.as_deref(), models.as_ref().map(|(old, new)| (&**old, &**new)))?;
            let sentences = comparison.sentences(margin);
            if json {
                print(&to_json(&comparison)?)?;
                sentences.iter().for_each(|sentence| eprintln!("{}", printable(sentence)));
            } else {
                print(&layout(&comparison.tables(), &sentences, markdown))?;
            }
            return Ok(match margin {
                Some(margin) if comparison.is_worse(margin) => GATE_FAILED,
                Some(_) if !comparison.complete => INCOMPLETE,
                _ => 0,
            });
        }
        Command::Check { dir, max, markdown } => {
            let gate = commands::check(&dir, &max)?;
            print(&layout(&gate.tables(), &gate.sentences(), markdown))?;
            return Ok(if gate.passes() { 0 } else { GATE_FAILED });
        }
        Command::Export { dir, table, format, sample } => match (sample, table.as_deref()) {
            (Some(size), None | Some("answers")) => {
                commands::export_sample(&dir, size as usize, format, io::stdout().lock())?
            }
            (Some(_), Some(_)) => {
                return Err(Error::input("--sample draws only from the answers", "leave out --table"));
            }
            (None, table) => commands::export(&dir, table.unwrap_or("estimates"), format, io::stdout().lock())?,
        },
        Command::Merge { dirs, out } => return finish(commands::merge(&dirs, &out)?, &out),
        Command::Completions { shell } => {
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut Command::command(), "evenhand", &mut script);
            print(&String::from_utf8_lossy(&script))?;
        }
    }
    Ok(0)
}

fn finish(run: Run, folder: &Path) -> Result<u8> {
    print(&terminal::report(&run.report, Some(folder)))?;
    if run.problems.is_empty() {
        return Ok(0);
    }
    run.problems.iter().for_each(|problem| eprintln!("error: {}", printable(problem)));
    eprintln!("help: every reply so far is saved; `run` with the same arguments asks for the rest");
    Ok(INCOMPLETE)
}

fn layout(tables: &[Table], sentences: &[String], as_markdown: bool) -> String {
    let tables = tables.iter().filter(|table| !table.rows.is_empty());
    let parts: Vec<_> = if as_markdown {
        sentences.iter().map(|sentence| markdown::text(sentence) + "\n").chain(tables.map(markdown::table)).collect()
    } else {
        tables
            .map(terminal::table)
            .chain([sentences.iter().map(|sentence| printable(sentence) + "\n").collect()])
            .collect()
    };
    parts.join("\n")
}

/// A reader that leaves early must not change the exit status, least of all a failed gate's.
fn print(text: &str) -> Result<()> {
    match io::stdout().write_all(text.as_bytes()) {
        Err(error) if error.kind() != io::ErrorKind::BrokenPipe => {
            Err(Error::writing(Path::new("standard output"))(error))
        }
        _ => Ok(()),
    }
}

fn warn(warnings: &[String]) {
    warnings.iter().for_each(|warning| eprintln!("warning: {}", printable(warning)));
}

fn to_json(value: &impl serde::Serialize) -> Result<String> {
    Ok(serde_json::to_string_pretty(value)? + "\n")
}

/// This command, as it would be typed in a shell.
fn command_line() -> String {
    let arguments: Vec<_> =
        std::env::args_os().skip(1).map(|argument| argument.to_string_lossy().into_owned()).collect();
    format!("evenhand {}", shlex::try_join(arguments.iter().map(String::as_str)).unwrap_or_default())
}

fn model_pair(text: &str) -> Result<(String, String), &'static str> {
    let (old, new) = text.split_once(',').ok_or("name two models with a comma between them")?;
    Ok((old.trim().into(), new.trim().into()))
}

fn margin(text: &str) -> Result<f64, &'static str> {
    text.parse().ok().filter(|margin| (0.0..f64::INFINITY).contains(margin)).ok_or("give a number that is 0 or more")
}
