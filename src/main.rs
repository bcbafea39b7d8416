//! Parses the arguments, calls the library, and prints.

mod arguments;

use std::{
    io::{self, Write},
    path::Path,
    process::ExitCode,
};

use arguments::Command;
use clap::{CommandFactory, Parser};
use evenhand::{
    Audit, Error, Options, Result,
    commands::{self, Run},
    output::{markdown, terminal},
    printable,
    report::Table,
};

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

const GATE_FAILED: u8 = 1;
const BAD_INPUT: u8 = 2;
const INCOMPLETE: u8 = 3;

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
