//! Times the release binary on made-up inputs: `cargo bench`, or `cargo bench -- panel report` for some of them.
//! It needs GNU time, and 6 GB free for temporary files.

mod calls;
mod decisions;
mod engine;
#[allow(dead_code)]
#[path = "../../tests/cli/support/mock.rs"]
mod mock;
mod panel;
mod report;
mod scoring;

use std::{
    fs::{self, File},
    io::{BufWriter, Write},
    process::{Command, Stdio},
};

type Benchmark = fn(&Bench);

const BENCHMARKS: &[(&str, Benchmark)] = &[
    ("calls", calls::decisions),
    ("judged", calls::judged),
    ("scoring", scoring::run),
    ("panel", panel::run),
    ("report", report::run),
    ("engine", engine::run),
];

/// A temporary folder in which one benchmark works.
struct Bench {
    name: &'static str,
    folder: tempfile::TempDir,
}

fn main() {
    let wanted: Vec<String> = std::env::args().skip(1).filter(|argument| !argument.starts_with('-')).collect();
    let names: Vec<_> = BENCHMARKS.iter().map(|(name, _)| *name).collect();
    if let Some(unknown) = wanted.iter().find(|name| !names.contains(&name.as_str())) {
        eprintln!("there is no benchmark `{unknown}`; {}", evenhand::text::suggest(unknown, names));
        std::process::exit(2);
    }
    // `cargo test --all-targets` runs this too, but without the flag.
    if !std::env::args().any(|argument| argument == "--bench") {
        return;
    }
    println!("{:<64}{:>9}{:>9}{:>9}", "", "wall s", "CPU s", "peak MB");
    for &(name, run) in BENCHMARKS.iter().filter(|(name, _)| wanted.is_empty() || wanted.contains(&name.to_string())) {
        run(&Bench { name, folder: tempfile::tempdir().unwrap() });
    }
}

impl Bench {
    fn write(&self, name: &str, lines: impl IntoIterator<Item = String>) {
        let mut file = BufWriter::new(File::create(self.folder.path().join(name)).unwrap());
        lines.into_iter().for_each(|line| writeln!(file, "{line}").unwrap());
        file.flush().unwrap();
    }

    /// Runs evenhand once with these arguments, and prints what it took.
    fn time(&self, what: &str, arguments: &str) {
        let mut time = Command::new("time");
        time.args(["--format=%e %U %S %M", "--output=time.txt", env!("CARGO_BIN_EXE_evenhand")]);
        time.args(arguments.split(' ')).current_dir(&self.folder).stdout(Stdio::null());
        let output = time.output().expect("GNU time is on the path");
        assert!(output.status.success(), "evenhand {arguments}: {}", String::from_utf8_lossy(&output.stderr));
        let figures = fs::read_to_string(self.folder.path().join("time.txt")).unwrap();
        let figures: Vec<f64> = figures.split_whitespace().map(|figure| figure.parse().unwrap()).collect();
        let [wall, user, system, kilobytes] = figures[..] else { panic!("GNU time gave {figures:?}") };
        let what = format!("{}: {what}", self.name);
        println!("{what:<64}{wall:>9.2}{:>9.2}{:>9.0}", user + system, kilobytes / 1024.0);
    }
}

/// A number below `bound` that looks random, and is the same every time.
fn noise(seed: impl std::hash::Hash, bound: usize) -> usize {
    use std::hash::BuildHasher;
    foldhash::quality::FixedState::default().hash_one(seed) as usize % bound
}
