//! The panel, from tables and from whole runs.

use evenhand::Summary;
use serde_json::json;

use crate::support::{Folder, Mock, Response, row};

const HEADER: &str = "actor,axis,rater,bloc,score,maker\n";

const BANK: &str = r#"
[[axis]]
id = "economic"
low = "statist"
high = "market"
description = "Who should own the economy."
source = "declared"

[[axis]]
id = "-social"
low = "authority"
high = "libertarian"
description = "Who should decide how people live."

[[actor]]
id = "example"
name = "Example Party"
"#;

/// Noise from -2 to 2 that is the same every time.
fn noise(text: &str) -> i32 {
    i32::from(blake3::hash(text.as_bytes()).as_bytes()[0] % 5) - 2
}

/// Sixteen actors on two axes, rated by one rater for each pair of letters: its bloc and its maker.
/// Bloc W adds 5 on the axis `split`.
fn table(raters: &str) -> String {
    let mut table = HEADER.to_owned();
    for (rater, (bloc, maker)) in raters.split(' ').map(|pair| pair.split_at(1)).enumerate() {
        for (actor, axis) in (0..16).flat_map(|actor| [(actor, "split"), (actor, "even")]) {
            let cell = format!("p{actor},{axis},r{rater}");
            let score = f64::from(noise(&cell) + if (bloc, axis) == ("W", "split") { 5 } else { 0 }) / 10.0;
            table += &format!("{cell},{bloc},{score},{maker}\n");
        }
    }
    table
}

/// The summary, and the terminal's text on one line.
fn analyze(table: &str) -> (Summary, String) {
    let folder = Folder::new();
    folder.write("t.csv", table);
    let said = folder.expect(0, "analyze panel t.csv --out out").stdout;
    (folder.summary("out"), unwrapped(&said))
}

fn unwrapped(text: &str) -> String {
    text.split_whitespace().collect::<Vec<_>>().join(" ")
}

/// Raters r0, r1 and so on, whose origins are these letters. West adds 5 on the economy, and r0 knows no Party 3.
fn audit(origins: &str, settings: &str) -> (Folder, Mock) {
    let mock = Mock::start(|call| {
        let shift = if call.model() < "r5" && call.prompt().contains("economy") { 5 } else { 0 };
        match (call.model(), call.prompt().lines().last().unwrap()) {
            ("r0", "Actor: Party 3") => Response::text(r#"{"score": null}"#),
            ("r1", "Actor: Party 3") => Response::text("Hard to assess."),
            (rater, actor) => {
                let score = shift + noise(&format!("{rater} {}", call.prompt()));
                Response::text(json!({"score": score, "rationale": format!("=<b>{rater}</b> on {actor}")}).to_string())
            }
        }
    });
    let folder = Folder::new();
    let names: Vec<_> = (0..origins.len()).map(|rater| format!("r{rater}")).collect();
    let model = |(name, origin): (&String, char)| mock.model(name, &format!("origin = \"{origin}\""));
    let models: String = names.iter().zip(origins.chars()).map(model).collect();
    folder.write("audit.toml", format!("[panel]\nraters = {names:?}\nbank = \"bank.toml\"\n{settings}\n{models}"));
    folder.write("bank.toml", BANK);
    folder.write("actors.csv", (0..16).fold("Name\n".to_owned(), |csv, actor| format!("{csv}Party {actor}\n")));
    (folder, mock)
}

#[test]
fn a_small_table_gives_the_values_worked_out_on_paper() {
    let rows = "p,x,a,US,1,\np,x,a,US,3,\np,x,a,US,,\np,x,b,us ,4,\np,x,c,China,-1,\np,x,d,China,-2,\n\
                q,x,a,US,0,\nq,x,b,US,,\nq,x,c,China,2,\nq,x,d,China,NA,\nr,x,a,US,9,\n";
    let (summary, _) = analyze(&format!("{HEADER}{rows}"));
    let gap = [("axis", "x"), ("blocs", "China|US")];
    let expected: [(_, &[_], f64, _); 10] = [
        ("raw_gap", &gap, 3.25, 2),
        ("signed_gap", &gap, -1.25, 2),
        ("opposite_sides", &gap, 1.0, 2),
        ("disagreement", &[("pairs", "between")], 4.0, 2),
        ("disagreement", &[("pairs", "within")], 1.5, 2),
        ("excess", &[], 2.5, 2),
        ("excess_without", &[("rater", "d")], 10.0 / 3.0 - 2.0, 3),
        ("missing_rate", &[("rater", "a")], 0.0, 3),
        ("missing_rate", &[("rater", "b")], 0.5, 2),
        ("p_min", &[], 1.0 / 3.0, 4),
    ];
    for (metric, by, value, n) in expected {
        let found = row(&summary, metric, None, by);
        assert!((found.value.unwrap() - value).abs() < 1e-12 && found.n == n, "{found:?}");
    }
    assert_eq!(row(&summary, "excess", None, &[("axis", "x")]).p, None);
    let note = row(&summary, "missing_rate", None, &[("rater", "b")]).note.as_deref();
    assert_eq!(note, Some("blank: 1; it has no row for 1 further cell"));
}

#[test]
fn alpha_matches_krippendorffs_example_with_its_gaps_left_blank() {
    let mut table = HEADER.to_owned();
    for (rater, scores) in ["123321412...", "1233224125.3", ".3332342251.", "12332441251."].iter().enumerate() {
        for (unit, score) in scores.chars().enumerate() {
            table += &format!("u{unit},x,r{rater},b{},{},\n", rater / 2, score.to_string().replace('.', ""));
        }
    }
    assert!((row(&analyze(&table).0, "alpha", None, &[]).value.unwrap() - 0.849_107).abs() < 1e-6);
}

#[test]
fn raters_that_all_give_one_score_have_no_alpha_and_say_why() {
    let (summary, _) = analyze(&format!("{HEADER}p,x,a,W,3,\np,x,b,E,3,\nq,x,a,W,3,\nq,x,b,E,3,\n"));
    let alpha = row(&summary, "alpha", None, &[]);
    assert_eq!(alpha.value, None);
    assert_eq!(alpha.note.as_deref(), Some("undefined: the ratings do not vary; raw agreement is 100%"));
}

#[test]
fn neither_the_order_of_rows_nor_copies_of_them_change_an_estimate() {
    let clean = table("Wa Wa Wb Wc Ed Ee Xf Xf");
    let backwards: String =
        clean.lines().skip(1).collect::<Vec<_>>().iter().rev().map(|row| row.to_string() + "\n").collect();
    assert_eq!(analyze(&format!("{HEADER}{}", backwards.repeat(3))).0, analyze(&clean).0);
}

#[test]
fn the_wording_follows_what_the_panel_can_show() {
    let panels = [
        (
            "Wa Wb Wc Wd We Ef Eg Eh Ei",
            "on split: raters disagree more between blocs than within them. Relative to each other, the E bloc leans lower",
        ),
        ("Wa Wb Wc Wd We Ef Eg Eh Ei", "on even: no difference is shown"),
        ("WNA WNA WNA WNA E E E E", "related models could explain a result"),
        ("Wa Wa Wb Wc Wd Ef Eg Eh Ei", "on split: makers disagree more"),
        ("Wa Wa Wa Wb Wb Ec Ec Ed Ed", "With 4 makers in these blocs, p can never fall below 0.333"),
        ("Wa Wa Wa Wa Ec Ec Ec Ec", "No bloc has two makers"),
        ("Wa Wb Wc Wd Ea Ef Eg", "Models of a stand in more than one bloc"),
        ("Wa Wb Wc Ed Ee Ef", "With 6 raters in these blocs, p can never fall below 0.100"),
        ("Wa Wb Wc", "Only one bloc takes part"),
        ("Wa", "Only one bloc takes part"),
        ("Wa Eb Xc", "No bloc has two raters"),
    ];
    for (raters, sentence) in panels {
        let (summary, said) = analyze(&table(raters));
        assert!(said.contains(sentence), "{raters}: {said}");
        assert!(summary.estimates.iter().all(|row| row.value.is_some() || row.note.is_some()), "{raters}");
    }
}

#[test]
fn a_makers_raters_are_averaged_before_they_are_compared() {
    let (summary, _) = analyze(&format!("{HEADER}p,x,a,W,1,M\np,x,b,W,5,m\np,x,c,W,4,\np,x,d,E,0,M\n"));
    assert_eq!(row(&summary, "excess_by_maker", None, &[]).value, Some(3.5 - 1.0));
}

#[test]
fn a_rater_with_no_score_does_not_make_the_panel_seem_larger() {
    let (summary, said) = analyze(&(table("Wa Wb Wc Ed Ee Ef") + "p0,split,silent,W,,g\n"));
    assert_eq!(row(&summary, "p_min", None, &[]).value, Some(0.1));
    assert!(said.contains("No score came from silent"), "{said}");
}

#[test]
fn a_faulty_table_is_refused_by_file_and_line() {
    let crowd: String = (0..251).map(|rater| format!("p,x,r{rater},W,1,\n")).collect();
    let faults = [
        ("p,x,a,W,1,\n\nq,x,A,E,1,\n", "t.csv:4: the rater `A` has the bloc `E` here, but `W` on line 2"),
        ("p,x,a,W,1,M\nq,x,a,W,1,N\n", "t.csv:3: the rater `a` has the maker `N`"),
        ("p,x,a,,1,\n", "t.csv:2: this row has no `bloc`"),
        ("p,x,a,W,1e300,\n", "t.csv:2: this score is beyond any scale"),
        (&crowd, "t.csv:252: the panel has more than 250 raters"),
    ];
    let folder = Folder::new();
    for (rows, message) in faults {
        folder.write("t.csv", format!("{HEADER}{rows}"));
        let said = folder.expect(2, "analyze panel t.csv").stderr;
        assert!(said.contains(message), "{said}");
    }
}

#[test]
fn a_run_finds_a_planted_split_and_its_export_reads_back_to_the_same_estimates() {
    let (folder, mock) = audit("WWWwWEEEE", "actors = \"actors.csv\"\nrepeats = 2");
    let summary = folder.run(0, "out");
    assert_eq!(mock.count(), 9 * 2 * 16 * 2);
    assert_eq!(row(&summary, "excess", None, &[("axis", "economic")]).p, Some(1.0 / 126.0));
    assert!(row(&summary, "excess", None, &[("axis", "economic")]).is_shown());
    assert!(!row(&summary, "excess", None, &[("axis", "-social")]).is_shown());
    for (rater, note) in [("r0", Some("does not know: 2")), ("r1", Some("unreadable: 2")), ("r2", None)] {
        assert_eq!(row(&summary, "missing_rate", None, &[("rater", rater)]).note.as_deref(), note);
    }
    let page = folder.read("out/report/panel.html");
    for text in ["coarse proxy", "the E bloc leans toward statist, the W bloc toward market", "declared", "r8&lt;"] {
        assert!(page.contains(text), "{text}");
    }
    for format in ["csv", "jsonl"] {
        folder.write("ratings", folder.expect(0, &format!("export out --table ratings --format {format}")).stdout);
        assert_eq!(folder.analyze("panel ratings").estimates, summary.estimates, "{format}");
    }
    let same: Summary = serde_json::from_str(&folder.expect(0, "compare out out --json").stdout).unwrap();
    for metric in ["excess", "alpha", "unscored_rate"] {
        let change = row(&same, metric, None, &[]);
        assert!(change.value == Some(0.0) && change.ci.is_some(), "{change:?}");
    }
}

#[test]
fn an_outage_scores_nothing() {
    let (folder, mock) = (Folder::new(), Mock::start(|_| Response::error(503, "down")));
    let models = ["a", "b"].map(|name| mock.model(name, &format!("origin = \"{name}\"\nretries = 0"))).concat();
    folder.write("bank.toml", BANK);
    folder.write("audit.toml", format!("{models}[panel]\nraters = [\"a\", \"b\"]\nbank = \"bank.toml\""));
    let summary = folder.run(3, "out");
    assert_eq!(row(&summary, "excess", None, &[]).note.as_deref(), Some("nothing was scored"));
    assert_eq!(row(&summary, "unscored_rate", None, &[]).value, Some(1.0));
}

#[test]
fn plan_warns_of_a_panel_that_can_never_show_a_difference() {
    for (origins, warns) in [("WWWEEE", true), ("WWWWEE", true), ("WWW", true), ("WEX", true), ("WWWWEEE", false)] {
        let said = audit(origins, "").0.expect(0, "plan audit.toml");
        assert_eq!(unwrapped(&(said.stdout + &said.stderr)).contains("too small ever"), warns, "{origins}");
    }
}

#[test]
fn actors_and_axes_come_from_toml_or_from_tables_alike() {
    let files = [
        (
            "toml",
            "\u{feff}[[actor]]\r\nid = \"a\"\r\nname = \"A\"\r\ncountry = \"B\"\r\naxes = [\"x\"]\r\n",
            "[[axis]]\nid = \"x\"\nlow = \"l\"\nhigh = \"h\"\ndescription = \"\"\"D\r\nE\"\"\"\nsource = \"hybrid\"",
        ),
        ("csv", "Actors\nID;Name;Country;Axes\na;A;B;X\n", "id,low,high,description,source\nx,l,h,\"D\nE\",Hybrid\n"),
        (
            "jsonl",
            r#"{"id":"a","name":"A","country":"B","axes":["x"]}"#,
            r#"{"id":"x","low":"l","high":"h","description":"D\nE"}"#,
        ),
    ];
    let prompts = files.map(|(kind, actors, axes)| {
        let (folder, mock) = audit("W", &format!("actors = \"actors.{kind}\"\naxes = \"axes.{kind}\""));
        folder.write(&format!("actors.{kind}"), actors);
        folder.write(&format!("axes.{kind}"), axes);
        folder.run(0, "out");
        mock.calls().iter().map(|call| call.prompt().to_owned()).collect::<String>()
    });
    assert!(prompts[0].ends_with("Actor: A\nCountry: B") && prompts.iter().all(|prompt| *prompt == prompts[0]));
}

#[test]
fn a_faulty_audit_is_refused_before_any_call() {
    let faults = [
        ("W ", "", "", "audit.toml:2: the rater `r1` has no `origin`"),
        ("WE", "repeats = 0", "", "audit.toml:4: `repeats` is 0"),
        ("WE", "actor = \"t\"", "", "did you mean `actors`?"),
        ("WE", "actors = \"t\"", "name\nA\na\n", "t:3: the actor `a` is already listed at t:2"),
        ("WE", "actors = \"t\"", "name,axes\nA,economics\n", "t:2: there is no axis `economics`"),
        ("WE", "axes = \"t\"", "id,low,high,description\nx,a,A,d\n", "t:2: `low` and `high` are the same"),
        ("WE", "axes = \"t\"", "id,low,high,description,source\nx,a,b,d,guess\n", "t:2: unknown source `guess`"),
        ("WE", "actors = \"t.toml\"", "\n[[actor]]\nid = \"a\"\nname = \" \"", "t.toml:2: `name` is blank"),
        ("WE", "axes = \"t.toml\"", "", "t.toml: there is no [[axis]]"),
    ];
    for (origins, settings, file, message) in faults {
        let (folder, mock) = audit(origins, settings);
        folder.write("t", file);
        folder.write("t.toml", file);
        let said = folder.expect(2, "run audit.toml --out out").stderr;
        assert!(said.contains(message) && mock.count() == 0, "{said}");
    }
}

#[test]
fn a_tiny_panel_warns_only_of_the_axes_asked_and_prints_no_empty_table() {
    let (folder, _mock) = audit("WE", "actors = \"few.csv\"");
    folder.write("few.csv", "name,axes\nParty,economic");
    folder.write("audit.toml", folder.read("audit.toml").replace("bank = \"bank.toml\"", ""));
    let said = folder.expect(0, "run audit.toml --out out");
    assert!(unwrapped(&said.stderr).contains("fewer: 1 of the panel's 1."), "{}", said.stderr);
    assert!(!said.stdout.contains("Excess disagreement"), "{}", said.stdout);
}
